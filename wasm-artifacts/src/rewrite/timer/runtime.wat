;; What the timer adds to a module, in MVP instructions. `plan.rs` lists these functions in this order.
;; `hooks.rs` puts more imports before this text, and more functions after it.
;; WASI takes its arguments in memory, so bytes 16 to 136 are borrowed and put back.
(type $clock_time_get (func (param i32 i64 i32) (result i32)))
(type $fd_write (func (param i32 i32 i32 i32) (result i32)))
(import "wasi" "clock_time_get" (func $clock_time_get (type $clock_time_get)))
(import "wasi" "fd_write" (func $fd_write (type $fd_write)))
(import "wasi" "proc_exit" (func $proc_exit (param i32)))
(import "wasi" "fd_close" (func $fd_close (param i32) (result i32)))
(import "wasi" "fd_renumber" (func $fd_renumber (param i32 i32) (result i32)))
(import "wasi" "fd_seek" (func $fd_seek (param i32 i64 i32 i32) (result i32)))
(import "wasi" "fd_pread" (func $fd_pread (param i32 i32 i32 i64 i32) (result i32)))
(import "wasi" "fd_filestat_get" (func $fd_filestat_get (param i32 i32) (result i32)))
(import "wasi" "poll_oneoff" (func $poll_oneoff (param i32 i32 i32 i32) (result i32)))
;; The function of the guest's start section, or else $nothing.
(import "guest" "start section" (func $initialize))
(import "guest" "_start" (func $guest))
(import "guest" "memory" (memory 1))

(global $running (mut i32) (i32.const 0))
;; Descriptors 1 and 2, as bits: those that may now be the guest's files, or both if the clock failed.
(global $silenced (mut i32) (i32.const 0))
(global $started_at (mut i64) (i64.const 0))
(global $in_region (mut i32) (i32.const 0))
(global $has_region (mut i32) (i32.const 0))
(global $region_started_at (mut i64) (i64.const 0))
(global $region_ns (mut i64) (i64.const 0))
(global $exit_status (mut i32) (i32.const 0))
(global $stdin_was_no_file (mut i32) (i32.const 0))
;; Descriptors 0 to 2, as bits: those that may now be the guest's files.
(global $reopened (mut i32) (i32.const 0))
;; The number of file operations in the upper half, and of sleeps in the lower: in all, and within the region.
(global $calls (mut i64) (i64.const 0))
(global $region_calls (mut i64) (i64.const 0))

;; The start section calls this instead of the guest's function, which then runs in $start.
(func $nothing)

(func $now (result i64) (local $saved i64)
  (local.set $saved (i64.load (i32.const 16)))
  ;; The first write to a page faults. This one does so before the clock is read.
  (i64.store (i32.const 16) (i64.const 0))
  (if (call $clock_time_get (i32.const 1) (i64.const 1) (i32.const 16))
    (then (global.set $silenced (i32.const 3))))
  (i64.load (i32.const 16))
  (i64.store (i32.const 16) (local.get $saved)))

(func $put_number (param $at i32) (param $value i64) (local $left i32) (local $digit i32)
  (local.set $left (i32.const 16))
  (loop $digits
    (local.set $left (i32.sub (local.get $left) (i32.const 1)))
    (local.set $digit (i32.and (i32.wrap_i64 (local.get $value)) (i32.const 15)))
    (i32.store8 (i32.add (local.get $at) (local.get $left))
      (i32.add (local.get $digit)
        (select (i32.const 48) (i32.const 87) (i32.lt_u (local.get $digit) (i32.const 10)))))
    (local.set $value (i64.shr_u (local.get $value) (i64.const 4)))
    (br_if $digits (local.get $left))))

;; 16: the iovec; 24: the count written; 32 to 129: the mark, as `marks.rs` reads it.
(func $write_mark (param $fd i32) (param $execution_ns i64) (local $next i32)
  (if (i32.and (global.get $silenced) (local.get $fd)) (then (return)))
  (i64.store (i32.const 32) (i64.const 0x7061676d7361777e)) ;; ~wasmgap
  (i64.store (i32.const 40) (i64.const 0x3a7e72656d69742d)) ;; -timer~:
  (call $put_number (i32.const 48) (local.get $execution_ns))
  (call $put_number (i32.const 64) (select (global.get $region_ns) (i64.const -1) (global.get $has_region)))
  (call $put_number (i32.const 80)
    (i64.or (i64.shl (i64.extend_i32_u (global.get $stdin_was_no_file)) (i64.const 32))
      (i64.extend_i32_u (global.get $exit_status))))
  (call $put_number (i32.const 96) (global.get $calls))
  (call $put_number (i32.const 112) (global.get $region_calls))
  (i32.store8 (i32.const 128) (i32.const 10))
  (local.set $next (i32.const 32))
  (loop $rest
    (i32.store (i32.const 16) (local.get $next))
    (i32.store (i32.const 20) (i32.sub (i32.const 129) (local.get $next)))
    (if (call $fd_write (local.get $fd) (i32.const 16) (i32.const 1) (i32.const 24)) (then (return)))
    (if (i32.eqz (i32.load (i32.const 24))) (then (return)))
    (local.set $next (i32.add (local.get $next) (i32.load (i32.const 24))))
    (br_if $rest (i32.lt_u (local.get $next) (i32.const 129)))))

;; Each level of the recursion keeps eight of the borrowed bytes.
(func $borrow_and_write (param $at i32) (param $execution_ns i64) (local $saved i64)
  (local.set $saved (i64.load (local.get $at)))
  (if (i32.lt_u (local.get $at) (i32.const 128))
    (then (call $borrow_and_write (i32.add (local.get $at) (i32.const 8)) (local.get $execution_ns)))
    (else
      (call $write_mark (i32.const 1) (local.get $execution_ns))
      (call $write_mark (i32.const 2) (local.get $execution_ns))))
  (i64.store (local.get $at) (local.get $saved)))

(func $silence (param $fd i32)
  (if (i32.lt_u (local.get $fd) (i32.const 3))
    (then
      (global.set $reopened (i32.or (global.get $reopened) (i32.shl (i32.const 1) (local.get $fd))))
      (global.set $silenced (i32.or (global.get $silenced) (local.get $fd))))))

(func $count (param $step i64)
  (global.set $calls (i64.add (global.get $calls) (local.get $step)))
  (if (global.get $in_region)
    (then (global.set $region_calls (i64.add (global.get $region_calls) (local.get $step))))))

;; The standard streams are not counted.
(func $count_file_call (param $fd i32)
  (if (i32.or (i32.ge_u (local.get $fd) (i32.const 3))
      (i32.and (i32.shr_u (global.get $reopened) (local.get $fd)) (i32.const 1)))
    (then (call $count (i64.const 0x1_0000_0000)))))

(func $note_refusal (param $fd i32) (param $is_refused i32)
  (if (i32.and (i32.eqz (local.get $fd)) (i32.ne (local.get $is_refused) (i32.const 0)))
    (then (global.set $stdin_was_no_file (i32.const 1)))))

(func $finish (local $execution_ns i64)
  (if (i32.eqz (global.get $running)) (then (return)))
  (local.set $execution_ns (i64.sub (call $now) (global.get $started_at)))
  (global.set $running (i32.const 0))
  (call $borrow_and_write (i32.const 16) (local.get $execution_ns)))

;; The opening mark is one with no time.
(func $start
  (call $borrow_and_write (i32.const 16) (i64.const -1))
  (global.set $running (i32.const 1))
  (global.set $started_at (call $now))
  (call $initialize)
  (call $guest)
  (call $finish))

(func $region_start
  (if (global.get $in_region) (then (return)))
  (global.set $in_region (i32.const 1))
  (global.set $region_started_at (call $now)))

(func $region_end
  (if (i32.eqz (global.get $in_region)) (then (return)))
  (global.set $region_ns
    (i64.add (i64.sub (call $now) (global.get $region_started_at)) (global.get $region_ns)))
  (global.set $in_region (i32.const 0))
  (global.set $has_region (i32.const 1)))

(func $on_proc_exit (param $status i32)
  (global.set $exit_status (local.get $status))
  (call $finish)
  (call $proc_exit (local.get $status)))

(func $on_fd_close (param $fd i32) (result i32)
  (call $silence (local.get $fd))
  (call $fd_close (local.get $fd)))

(func $on_fd_renumber (param $from i32) (param $to i32) (result i32)
  (call $silence (local.get $from))
  (call $silence (local.get $to))
  (call $fd_renumber (local.get $from) (local.get $to)))

;; A C library steps back over its unread input at exit, and may ask where it is, without minding a refusal. So a
;; seek from the current position counts only if it goes forward.
(func $on_fd_seek (param $fd i32) (param $offset i64) (param $whence i32) (param $result i32) (result i32)
  (local $error i32)
  ;; Only a seek from the end has to ask the file system.
  (if (i32.eq (local.get $whence) (i32.const 2)) (then (call $count_file_call (local.get $fd))))
  (local.set $error (call $fd_seek (local.get $fd) (local.get $offset) (local.get $whence) (local.get $result)))
  (if (i32.or (i32.ne (local.get $whence) (i32.const 1)) (i64.gt_s (local.get $offset) (i64.const 0)))
    (then (call $note_refusal (local.get $fd) (local.get $error))))
  (local.get $error))

(func $on_fd_pread (param $fd i32) (param i32 i32 i64 i32) (result i32) (local $error i32)
  (call $count_file_call (local.get $fd))
  (local.set $error (call $fd_pread (local.get $fd) (local.get 1) (local.get 2) (local.get 3) (local.get 4)))
  (call $note_refusal (local.get $fd) (local.get $error))
  (local.get $error))

;; Byte 16 of the result is the type, which is 4 for a regular file, and byte 32 starts the size. Some engines
;; give the type of a file, but no size.
(func $on_fd_filestat_get (param $fd i32) (param $result i32) (result i32) (local $error i32)
  (call $count_file_call (local.get $fd))
  (local.set $error (call $fd_filestat_get (local.get $fd) (local.get $result)))
  (call $note_refusal (local.get $fd)
    (if (result i32) (local.get $error)
      (then (local.get $error))
      (else (i32.or (i32.ne (i32.load8_u offset=16 (local.get $result)) (i32.const 4))
        (i64.eqz (i64.load offset=32 (local.get $result)))))))
  (local.get $error))

;; A sleep is one subscription to a clock (byte 8 is 0) for a time (at byte 24) that is not absolute (byte 40).
;; The subscription is read only after the host has accepted its address.
(func $on_poll_oneoff (param $at i32) (param i32) (param $count i32) (param i32) (result i32) (local $error i32)
  (local.set $error (call $poll_oneoff (local.get $at) (local.get 1) (local.get $count) (local.get 3)))
  (if (i32.or (local.get $error) (i32.ne (local.get $count) (i32.const 1))) (then (return (local.get $error))))
  (if (i32.or (i32.load8_u offset=8 (local.get $at)) (i32.load8_u offset=40 (local.get $at)))
    (then (return (i32.const 0))))
  (if (i64.ne (i64.load offset=24 (local.get $at)) (i64.const 0)) (then (call $count (i64.const 1))))
  (i32.const 0))
