;; Long multiplication that finds its carries by comparing: the method of Rust's runtime.
(local $a0 i64) (local $a1 i64) (local $b0 i64) (local $b1 i64) (local $x i64) (local $y i64) (local $z i64)
local.get $a i64.const 0xffffffff i64.and local.set $a0
local.get $a i64.const 32 i64.shr_u local.set $a1
local.get $b i64.const 0xffffffff i64.and local.set $b0
local.get $b i64.const 32 i64.shr_u local.set $b1
local.get $a1 local.get $b0 i64.mul local.tee $x
local.get $a0 local.get $b1 i64.mul i64.add local.set $y

local.get $out
local.get $a0 local.get $b0 i64.mul local.tee $a0 local.get $y i64.const 32 i64.shl i64.add local.tee $z
i64.store offset=0

local.get $out i32.const 8 i32.add
local.get $y local.get $x i64.lt_u i64.extend_i32_u i64.const 32 i64.shl
local.get $y i64.const 32 i64.shr_u i64.or
local.get $a0 local.get $z i64.gt_u i64.extend_i32_u i64.add
local.get $a1 local.get $b1 i64.mul i64.add
local.get $a_high local.get $b i64.mul i64.add
local.get $b_high local.get $a i64.mul i64.add
i64.store offset=0
