(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function @declaration
(let_declaration pattern: (identifier) @name value: (closure_expression)) @function
(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(union_item name: (_) @name) @class
(trait_item name: (_) @name) @class
(type_item name: (_) @name) @class
(impl_item type: [
  (type_identifier) @name
  (generic_type type: (_) @name)
  (scoped_type_identifier name: (_) @name)
  (reference_type type: [(type_identifier) @name (primitive_type) @name (generic_type type: (_) @name)])
  (dynamic_type trait: (type_identifier) @name)
  (primitive_type) @name
]) @extension
(mod_item name: (_) @name body: (_)) @module
(mod_item name: (_) @name !body) @module @declaration
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(field_declaration name: (_) @name) @field
(enum_variant name: (_) @name) @field

; In test code, `some_macro!(name, ...)` among the items makes a test.
(macro_invocation (token_tree . (identifier) @name . ",")) @test

; Items inside a macro call are only tokens.
(token_tree "fn" . (identifier) @name @function)
(token_tree ["struct" "enum" "trait"] . (identifier) @name @class)

(attribute_item) @mark
(impl_item trait: (_) @base)

(use_declaration argument: (scoped_identifier path: (_) @source name: (_) @name)) @import
(use_list (scoped_identifier path: (_) @source name: (_) @name) @import)
(scoped_use_list path: (_) @source list: (use_list (identifier) @name)) @import
(scoped_use_list path: (_) @source list: (use_list (use_as_clause path: (identifier) @name alias: (_) @alias))) @import
(use_as_clause path: (scoped_identifier path: (_) @source name: (_) @name) alias: (_) @alias) @import
(use_wildcard (_) @source) @import @all
