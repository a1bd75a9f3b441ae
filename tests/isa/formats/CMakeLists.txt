lacuna_test(formats_test lacuna_isa)
