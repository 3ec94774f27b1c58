;; Long multiplication in which no sum can overflow: the method of LLVM's and Zig's runtimes.
(local $a0 i64) (local $a1 i64) (local $b0 i64) (local $b1 i64) (local $x i64) (local $y i64) (local $z i64)
local.get $a i64.const 0xffffffff i64.and local.set $a0
local.get $a i64.const 32 i64.shr_u local.set $a1
local.get $b i64.const 0xffffffff i64.and local.set $b0
local.get $b i64.const 32 i64.shr_u local.set $b1
local.get $a0 local.get $b0 i64.mul local.tee $x i64.const 32 i64.shr_u
local.get $a1 local.get $b0 i64.mul i64.add local.tee $y i64.const 0xffffffff i64.and
local.get $a0 local.get $b1 i64.mul i64.add local.set $z

local.get $out
local.get $a1 local.get $b1 i64.mul
local.get $y i64.const 32 i64.shr_u i64.add
local.get $z i64.const 32 i64.shr_u i64.add
local.get $a_high local.get $b i64.mul i64.add
local.get $b_high local.get $a i64.mul i64.add
i64.store offset=8

local.get $out
local.get $z i64.const 32 i64.shl local.get $x i64.const 0xffffffff i64.and i64.or
i64.store offset=0
