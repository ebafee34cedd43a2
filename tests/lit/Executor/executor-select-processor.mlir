// RUN: plait-opt %s --executor-select-processor | FileCheck %s --check-prefix=NATIVE
// RUN: plait-opt %s --executor-select-processor=cpu=x86-64 | FileCheck %s -DLEVEL=1 -DMODEL=generic
// RUN: plait-opt %s --executor-select-processor=cpu=x86-64-v2 | FileCheck %s -DLEVEL=2 -DMODEL=generic
// RUN: plait-opt %s --executor-select-processor=cpu=x86-64-v3 | FileCheck %s -DLEVEL=3 -DMODEL=generic
// RUN: plait-opt %s --executor-select-processor=cpu=x86-64-v4 | FileCheck %s -DLEVEL=4 -DMODEL=generic
// RUN: plait-opt %s --executor-select-processor=cpu=znver3 | FileCheck %s -DLEVEL=3 -DMODEL=znver3
// RUN: plait-opt %s --executor-select-processor=cpu=znver4 | FileCheck %s -DLEVEL=4 -DMODEL=znver4
// RUN: plait-opt %s --executor-select-processor=cpu=alderlake | FileCheck %s -DLEVEL=3 -DMODEL=alderlake
// RUN: plait-opt %s --executor-select-processor=cpu=aarch64 | FileCheck %s -DLEVEL=0 -DMODEL=generic
// RUN: plait-opt %s --executor-select-processor=flush-subnormals | FileCheck %s --check-prefix=FLUSH
// RUN: not plait-opt %s --executor-select-processor=cpu=abacus 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not plait-opt %s --executor-select-processor=cpu=znver3,znver4 2>&1 | FileCheck %s --check-prefix=TWO

// NATIVE: executor.level = {{[1-4]}} : i64, executor.model = "{{.+}}"
// CHECK: executor.level = [[LEVEL]] : i64, executor.model = "[[MODEL]]"
// FLUSH: executor.flushes_subnormals
// UNKNOWN: error: unknown processor 'abacus'; use x86-64,
// TWO: error: 2 processors were named, but this takes one at a time
module {
}
