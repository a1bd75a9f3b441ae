START = '.include "lacuna.inc"\n.include "lacuna.inc"\n.text\n_start:\n'


def test_numbers(lacuna):
    values = [0, 9, 10, -1, 2**31 - 1, -(2**31)]
    body = "".join(
        f'li a1, {n}\nprint_int a1\nprint ", "\nprint_uint a1\nprint "\\n"\n' for n in values
    )
    run = lacuna.run(START + body + "exit 3", status=3)
    assert run.stdout.splitlines() == [f"{n}, {n % 2**32}" for n in values]


def test_percentages(lacuna):
    shares = [(0, 5), (1, 3), (2, 3), (7, 7), (9, 2), (1, 3000), (3 * 10**9, 4 * 10**9), (0, 0)]
    body = "".join(f'li a1, {a}\nli a0, {b}\nprint_percent a1, a0\nprint " "\n' for a, b in shares)
    printed = lacuna.run(START + body + "halt").stdout.split()
    assert printed == [f"{part / max(whole, 1):.1%}" for part, whole in shares]


def test_printing_changes_no_register(lacuna):
    numbers = [1, *range(3, 32)]
    body = "".join(f"li x{n}, -{n}\n" for n in numbers) + "print_percent zero, a0\n"
    body += "".join(f'print " "\nprint_int x{n}\n' for n in numbers)
    assert lacuna.run(START + body + "halt").stdout.split()[1:] == [f"-{n}" for n in numbers]
