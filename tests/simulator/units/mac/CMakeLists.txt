lacuna_test(spmac_test lacuna_units)
