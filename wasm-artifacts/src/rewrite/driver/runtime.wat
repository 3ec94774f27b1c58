;; The part of every driver that answers `check CASE` and `time CASE ITERATIONS LEAD_IN`, where CASE is an index.
;; `calls.rs` adds $initialize, $set_up, $report and the table $cases, and `imports.rs` the functions of WASI.
;; WASI takes its arguments in memory, so bytes 16 to 40 of the library's are borrowed and put back.

(type $case (func (param i32)))

;; No compiler can know its value, as it comes from the clock.
(global $zero (mut i32) (i32.const 0))
(global $is_initializing (mut i32) (i32.const 1))
(global $is_checking (mut i32) (i32.const 0))
(global $untimed_ns (mut i64) (i64.const 0))
(global $first_bytes (mut i64) (i64.const 0))
(global $last_received (mut i32) (i32.const 0))
;; The bytes that $transfer writes, or has read.
(global $buffer (mut i64) (i64.const 0))

(func $now (result i64) (local $saved i64)
  (local.set $saved (i64.load (i32.const 16)))
  (if (call $wasi.clock_time_get (i32.const 1) (i64.const 1) (i32.const 16)) (then (unreachable)))
  (i64.load (i32.const 16))
  (i64.store (i32.const 16) (local.get $saved)))

;; Reads from descriptor 0, or writes to another, and gives the number of bytes. The worker ends with its streams.
;; 16: the iovec; 24: the count; 32: the bytes.
(func $transfer (param $fd i32) (param $count i32) (result i32)
  (local $error i32) (local $saved_16 i64) (local $saved_24 i64) (local $saved_32 i64)
  (local.set $saved_16 (i64.load (i32.const 16)))
  (local.set $saved_24 (i64.load (i32.const 24)))
  (local.set $saved_32 (i64.load (i32.const 32)))
  (i32.store (i32.const 16) (i32.const 32))
  (i32.store (i32.const 20) (local.get $count))
  (i64.store (i32.const 32) (global.get $buffer))
  (loop $again
    (local.set $error
      (if (result i32) (local.get $fd)
        (then (call $wasi.fd_write (local.get $fd) (i32.const 16) (i32.const 1) (i32.const 24)))
        (else (call $wasi.fd_read (local.get $fd) (i32.const 16) (i32.const 1) (i32.const 24)))))
    ;; Some engines make a pipe non-blocking, and so answer EAGAIN or EINTR.
    (br_if $again (i32.or (i32.eq (local.get $error) (i32.const 6)) (i32.eq (local.get $error) (i32.const 27)))))
  (if (i32.or (local.get $error) (i32.eqz (i32.load (i32.const 24))))
    (then (call $wasi.proc_exit (i32.ne (local.get $error) (i32.const 0)))))
  (global.set $buffer (i64.load (i32.const 32)))
  (i32.load (i32.const 24))
  (i64.store (i32.const 16) (local.get $saved_16))
  (i64.store (i32.const 24) (local.get $saved_24))
  (i64.store (i32.const 32) (local.get $saved_32)))

;; Up to eight bytes, the lowest first.
(func $send (param $fd i32) (param $bytes i64) (param $count i32) (local $sent i32)
  (loop $rest
    (global.set $buffer (local.get $bytes))
    (local.set $sent (call $transfer (local.get $fd) (local.get $count)))
    (local.set $bytes (i64.shr_u (local.get $bytes) (i64.extend_i32_u (i32.mul (local.get $sent) (i32.const 8)))))
    (br_if $rest (local.tee $count (i32.sub (local.get $count) (local.get $sent))))))

;; The last five decimal digits.
(func $send_digits (param $value i64) (local $text i64) (local $count i32)
  (loop $digits
    (local.set $text
      (i64.or (i64.shl (local.get $text) (i64.const 8))
        (i64.add (i64.const 48) (i64.rem_u (local.get $value) (i64.const 10)))))
    (local.set $value (i64.div_u (local.get $value) (i64.const 10)))
    (br_if $digits (i32.lt_u (local.tee $count (i32.add (local.get $count) (i32.const 1))) (i32.const 5))))
  (call $send (i32.const 1) (local.get $text) (i32.const 5)))

;; Always twenty digits, so that an answer's length is known beforehand.
(func $send_number (param $value i64)
  (call $send_digits (i64.div_u (local.get $value) (i64.const 1_00000_00000_00000)))
  (call $send_digits (i64.div_u (local.get $value) (i64.const 1_00000_00000)))
  (call $send_digits (i64.div_u (local.get $value) (i64.const 1_00000)))
  (call $send_digits (local.get $value)))

(func $send_line (param $value i64)
  (call $send_number (local.get $value))
  (call $send (i32.const 1) (i64.const 10) (i32.const 1)))

(func $send_result (param $letter i64) (param $bits i64)
  (call $send (i32.const 1) (local.get $letter) (i32.const 1))
  (call $send_line (local.get $bits)))

(func $receive (result i32)
  (drop (call $transfer (i32.const 0) (i32.const 1)))
  (global.set $last_received (i32.and (i32.wrap_i64 (global.get $buffer)) (i32.const 255)))
  (global.get $last_received))

;; The next number of the request, or $otherwise if its line has ended.
(func $receive_number (param $otherwise i32) (result i32) (local $number i32) (local $digit i32)
  (if (i32.eq (global.get $last_received) (i32.const 10)) (then (return (local.get $otherwise))))
  (loop $digits
    (local.set $number (i32.add (i32.mul (local.get $number) (i32.const 10)) (local.get $digit)))
    (br_if $digits (i32.lt_u (local.tee $digit (i32.sub (call $receive) (i32.const 48))) (i32.const 10))))
  (local.get $number))

;; The call is indirect, and its target depends on the counter, so that no compiler can move work out of the loop.
(func $repeat (param $case i32) (param $count i32) (local $noise i32)
  (if (i32.eqz (local.get $count)) (then (return)))
  (loop $iterations
    (local.set $noise (i32.and (local.get $count) (global.get $zero)))
    (call_indirect $cases (type $case) (local.get $noise) (i32.add (local.get $case) (local.get $noise)))
    (br_if $iterations (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

(func $answer (local $case i32) (local $iterations i32) (local $ns i64)
  (global.set $is_checking (i32.eq (call $receive) (i32.const 99))) ;; c
  (loop $verb (br_if $verb (i32.gt_u (call $receive) (i32.const 32))))
  (local.set $case (call $receive_number (i32.const 0)))
  (local.set $iterations (call $receive_number (i32.const 1)))
  (call $repeat (local.get $case) (call $receive_number (i32.const 0)))
  (global.set $untimed_ns (i64.const 0))
  ;; The first reading of the clock after a pause is slow.
  (drop (call $now))
  (local.set $ns (call $now))
  (call $repeat (local.get $case) (local.get $iterations))
  (local.set $ns (i64.sub (i64.sub (call $now) (local.get $ns)) (global.get $untimed_ns)))
  (call $send (i32.const 1) (i64.const 0x206b6f) (i32.const 3)) ;; ok
  (call $send_number (local.get $ns))
  (call $send (i32.const 1) (i64.const 32) (i32.const 1))
  (if (global.get $is_checking)
    (then (call $report (local.get $case)))
    (else (call $send_line (i64.const 0)))))

(func $start (export "_start")
  (global.set $zero (i32.wrap_i64 (i64.shr_s (call $now) (i64.const 63))))
  (call $initialize)
  (call $serve))

;; It never returns.
(func $serve
  (global.set $is_initializing (i32.const 0))
  (call $set_up)
  (call $send (i32.const 1) (i64.const 0x0a7964616572) (i32.const 6)) ;; ready
  (loop $requests (call $answer) (br $requests)))

;; FNV-1a, off the clock. It also sets $first_bytes.
(func $hash (param $address i32) (param $length i32) (result i64)
  (local $hash i64) (local $byte i64) (local $done i32) (local $began i64)
  (local.set $began (call $now))
  (local.set $hash (i64.const 0xcbf29ce484222325))
  (global.set $first_bytes (i64.const 0))
  (loop $bytes
    (if (i32.lt_u (local.get $done) (local.get $length))
      (then
        (local.set $byte (i64.load8_u (i32.add (local.get $address) (local.get $done))))
        (local.set $hash (i64.mul (i64.xor (local.get $hash) (local.get $byte)) (i64.const 0x100000001b3)))
        (if (i32.lt_u (local.get $done) (i32.const 8))
          (then
            (global.set $first_bytes (i64.or (i64.shl (global.get $first_bytes) (i64.const 8)) (local.get $byte)))))
        (local.set $done (i32.add (local.get $done) (i32.const 1)))
        (br $bytes))))
  (global.set $untimed_ns (i64.add (global.get $untimed_ns) (i64.sub (call $now) (local.get $began))))
  (local.get $hash))

;; The address of new pages that hold $size bytes, or 0.
(func $new_pages (param $size i32) (result i32) (local $first i32)
  (local.set $first (memory.grow (i32.add (i32.shr_u (local.get $size) (i32.const 16)) (i32.const 1))))
  (select (i32.const 0) (i32.shl (local.get $first) (i32.const 16)) (i32.lt_s (local.get $first) (i32.const 0))))

;; The library's standard output goes to standard error.
(func $guarded.fd_write (param $fd i32) (param i32 i32 i32) (result i32)
  (call $wasi.fd_write (select (i32.const 2) (local.get $fd) (i32.eq (local.get $fd) (i32.const 1)))
    (local.get 1) (local.get 2) (local.get 3)))

;; The library's standard input is empty.
(func $guarded.fd_read (param $fd i32) (param i32 i32) (param $count_at i32) (result i32)
  (if (local.get $fd)
    (then (return (call $wasi.fd_read (local.get $fd) (local.get 1) (local.get 2) (local.get $count_at)))))
  (i32.store (local.get $count_at) (i32.const 0))
  (i32.const 0))

;; A `_start` that exits with 0 has finished. It cannot be returned to, so the worker goes on from within this call.
(func $guarded.proc_exit (param $status i32)
  (if (i32.and (global.get $is_initializing) (i32.eqz (local.get $status))) (then (call $serve)))
  (call $wasi.proc_exit (local.get $status)))
