/* Bytes that never run, and move all code that is linked after them. layout.rs defines BYTES and ALIGNMENT.
   GNU ld puts `.text.unlikely` before all other code. */
.section .text.unlikely.wasmgap_padding, "ax", %progbits
.balign ALIGNMENT
.Lpadding:
.skip BYTES

/* A linker drops code to which nothing refers. It always keeps `.init`, and this reference adds no byte to that. */
.section .init, "ax", %progbits
.reloc ., BFD_RELOC_NONE, .Lpadding

/* Without this, the linker would make the program's stack executable. */
.section .note.GNU-stack, "", %progbits
