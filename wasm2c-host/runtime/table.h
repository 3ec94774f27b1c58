/* call_indirect, for a table that never changes. It makes WABT's checks on constant arrays: the index is in the table,
   and the function there is not null and has the expected type. The arrays leave out the nulls at the table's end. */

extern HIDDEN const u32 guest_types[];
extern HIDDEN void *const guest_targets[];

#undef CALL_INDIRECT
#define CALL_INDIRECT(table, pointer_type, type, index, unused, ...)                                     \
    (LIKELY((index) < TABLE_LENGTH && guest_types[index] == NUMBER_OF_##type) || TRAP(CALL_INDIRECT), \
     ((pointer_type) guest_targets[index])(__VA_ARGS__))
