//! The classes of words that C++ and its GPU dialects reserve.

/// A word of a built-in type's name.
pub fn is_type_word(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "bool"
            | "_Bool"
            | "char"
            | "short"
            | "int"
            | "long"
            | "signed"
            | "unsigned"
            | "float"
            | "double"
            | "auto"
    )
}

/// A word that qualifies a declaration and leaves its shape alone.
pub fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "constexpr"
            | "consteval"
            | "constinit"
            | "volatile"
            | "static"
            | "extern"
            | "inline"
            | "register"
            | "mutable"
            | "thread_local"
            | "virtual"
            | "explicit"
            | "friend"
            | "typename"
            | "typedef"
            | "struct"
            | "class"
            | "union"
            | "enum"
            | "restrict"
            | "__restrict"
            | "__restrict__"
            | "__inline"
            | "__inline__"
            | "__forceinline"
            | "__forceinline__"
            | "__noinline__"
            | "__extension__"
            | "__global__"
            | "__device__"
            | "__host__"
            | "__shared__"
            | "__constant__"
            | "__managed__"
            | "__grid_constant__"
            | "__dpct_inline__"
            | "__dpct_noinline__"
            | "SYCL_EXTERNAL"
            | "_Noreturn"
    )
}

/// A word that, with its parentheses, is an attribute.
pub fn is_attribute(word: &str) -> bool {
    matches!(
        word,
        "__attribute__"
            | "__attribute"
            | "__declspec"
            | "alignas"
            | "__align__"
            | "__dpct_align__"
            | "__builtin_align__"
            | "__launch_bounds__"
            | "__maxnreg__"
            | "__cluster_dims__"
            | "SYCL_EXT_ONEAPI_FUNCTION_PROPERTY"
    )
}

/// A keyword that an expression may follow, so that a name after it is not being declared.
pub fn precedes_expression(word: &str) -> bool {
    matches!(word, "return" | "else" | "new" | "delete" | "throw" | "case" | "do" | "sizeof" | "and" | "or" | "not")
}

pub fn is_assignment(operator: &str) -> bool {
    matches!(operator, "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | "++" | "--")
}

/// The symbol for an operator that is spelled as a word, and that writes or hands out an address.
#[inline]
pub fn writing_operator(word: &str) -> Option<&'static str> {
    match word {
        "bitand" => Some("&"),
        "and_eq" => Some("&="),
        "or_eq" => Some("|="),
        "xor_eq" => Some("^="),
        _ => None,
    }
}

pub fn is_class_key(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union")
}

/// By convention, only a macro has no small letter.
pub fn is_spelled_as_macro(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

/// Whether a string after this word may be a linker's name, as in `asm("launch")`.
pub fn is_label(word: &str) -> bool {
    matches!(word, "asm" | "__asm__" | "__asm" | "alias" | "__alias__")
}
