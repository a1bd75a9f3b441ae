# PageRank of a directed graph, by power iteration with a damping factor of 0.85.
#
#   lacuna run pagerank.s --in links=graph.mtx --out rank=rank.npy
#
# An entry at row i and column j is a link from node i to node j, whatever its value. A dangling
# node, one with no links out, shares its rank among all nodes.

.include "lacuna.inc"

.default MAX_STEPS, 200

.tensor links,    f32[N, N], csc, pattern, "web.mtx"
.tensor incoming, f32[N, N], csc, bytes=sizeof(links)
.tensor rank,     f32[N]
.tensor next,     f32[N]
.tensor weight,   f32[N]            # the part of a node's rank that goes along each of its links
.tensor dangling, f32[N]            # 1 or 0
.tensor work,     f32[N]
.tensor nodes,    f32[1]
.tensor total,    f32[1]
.tensor best,     i32[1]

.text
_start:
    tload    m0, links
    tload    m1, incoming
    tload    m2, rank
    tload    m3, next
    tload    m4, weight
    tload    m5, dangling
    tload    m6, work
    tload    m7, nodes
    tload    m8, total
    li.f     s1, 0.85
    li.f     s2, 0.15
    li.f     s3, 1e-6               # the change in all ranks together at which to stop

    li.f     t0, 1.0
    vfill    m2, t0
    spmac    m6, m2, m0             # work = each node's number of links out
    veq      m5, m6, zero
    vdiv     m4, s1, m6
    vsel     m4, m5, zero, m4       # weight = 0.85 / that number, or 0 for a dangling node
    vsum     m7, m2, 0
    vdiv     m2, m2, m7             # rank = 1 / N
    ttranspose m0, m0, 0, 1
    csc_load m1, m0                 # transposes the graph without expanding it

    li       s0, 0
step:
    vmul     m6, m2, m5
    vsum     m8, m6, 0
    vmul     m8, m8, s1
    vadd     m8, m8, s2
    vdiv     m8, m8, m7             # what every node gets: (0.85 * dangling rank + 0.15) / N
    vmul     m6, m2, m4
    spmac    m3, m6, m1, m8         # next = that, and what its incoming links bring

    vsub     m6, m3, m2
    vabs     m6, m6
    vsum     m8, m6, 0              # total = how far the ranks moved
    copy     m2, m3
    addi     s0, s0, 1
    count.lt t0, m8, s3
    bnez     t0, report
    li       t0, MAX_STEPS
    bltu     s0, t0, step
    print    "not converged: "

report:
    tload    m9, best
    vargmax  m9, m2, 0
    lw       s1, best
    addi     s1, s1, 1              # Matrix Market numbers nodes from 1
    print    "node "
    print_uint s1
    print    " ranks highest after "
    print_uint s0
    print    " steps\n"
    halt
