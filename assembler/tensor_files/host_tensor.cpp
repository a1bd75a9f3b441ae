#include "assembler/tensor_files/host_tensor.h"
