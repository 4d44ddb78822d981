//! The sizes past which a source is refused at once. Each is well above what compilers and users bring.

/// Bytes in one record.
pub const RECORD_LENGTH: usize = 16 << 20;
/// Characters in a numeric-edited picture.
pub const EDITED_LENGTH: usize = 255;
/// COPY statements inside copied text.
pub const COPY_DEPTH: usize = 32;
/// Words in a source, after copying and replacing.
pub const TOKENS: usize = 4_000_000;
/// Statements inside statements, together with the operators and parentheses of an expression there.
/// Each `ELSE IF` of a chain is one deeper than the last.
pub const NESTING: usize = 2_000;
