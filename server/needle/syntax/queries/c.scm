; `TEST(Suite, Name) { ... }` and `TEST_CASE(name) { ... }` parse as functions.
((function_definition declarator: (function_declarator
  declarator: (identifier) @_macro
  parameters: (parameter_list . (parameter_declaration) @owner . (parameter_declaration) @name .))) @test
  (#match? @_macro "^(TYPED_)?TEST(_[FP])?$"))
((function_definition declarator: (function_declarator
  declarator: (identifier) @_macro
  parameters: (parameter_list . (_) @name .))) @test
  (#match? @_macro "^[A-Z_]*TEST[A-Z_]*$"))
((function_definition type: (type_identifier) @_macro declarator: (parenthesized_declarator (identifier) @name)) @test
  (#match? @_macro "^[A-Z_]*TEST[A-Z_]*$"))
((function_definition declarator: (function_declarator declarator: (identifier) @name)) @test (#match? @name "^test_"))
; With no framework, a test is a function that takes and gives nothing.
((function_definition type: (_) @_type declarator: (function_declarator declarator: (identifier) @name parameters: (_) @_none)) @test
  (#eq? @_type "void") (#any-of? @_none "()" "(void)") (#not-match? @name "(?i)set_?up|tear_?down|clean|init|^run|usage"))

((function_definition declarator: [
  (function_declarator declarator: (identifier) @name)
  (_ (function_declarator declarator: (identifier) @name))
  (_ (_ (function_declarator declarator: (identifier) @name)))
]) @function (#not-match? @name "^[A-Z_]*TEST[A-Z_]*$"))
(declaration declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator (function_declarator declarator: (identifier) @name))
  (pointer_declarator (pointer_declarator (function_declarator declarator: (identifier) @name)))
]) @function @declaration

(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name) @macro
(struct_specifier name: (type_identifier) @name body: (_)) @class
(union_specifier name: (type_identifier) @name body: (_)) @class
(enum_specifier name: (type_identifier) @name body: (_)) @class
(type_definition type: (_ body: (_)) declarator: (type_identifier) @name) @class
(type_definition declarator: [
  (type_identifier) @name
  (pointer_declarator declarator: (type_identifier) @name)
  (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (type_identifier) @name)))
]) @class @declaration
(enumerator name: (_) @name) @field
(field_declaration declarator: [
  (field_identifier) @name
  (pointer_declarator declarator: (field_identifier) @name)
  (array_declarator declarator: (field_identifier) @name)
  (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (field_identifier) @name)))
]) @field
(declaration declarator: (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])) @variable
(declaration declarator: [
  (identifier) @name
  (pointer_declarator declarator: (identifier) @name)
  (array_declarator declarator: (identifier) @name)
]) @variable @declaration

(preproc_include path: (_) @source) @import @all
