((call_expression
  function: [(identifier) (member_expression) (call_expression)] @_callee
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function) (function_expression) (call_expression)])) @test
  (#match? @_callee "^(it|((t|tap|Deno)\\.)?test|specify)(\\.(only|skip|concurrent|serial|each|for|failing|skipIf|runIf)\\b|$)"))
((call_expression
  function: [(identifier) (member_expression) (call_expression)] @_callee
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function) (function_expression)])) @suite
  (#match? @_callee "^(test\\.)?(describe|suite|context)\\b"))

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: [(property_identifier) (private_property_identifier) (string)] @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
((variable_declarator name: (identifier) @name value: [(call_expression) (member_expression)] @_value) @variable @declaration
  (#match? @_value "^require\\("))
(variable_declarator name: (identifier) @name) @variable
(pair key: [(property_identifier) (string)] @name value: [(arrow_function) (function_expression)]) @function

(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [
    (arrow_function) (function_expression) (generator_function)
    (assignment_expression right: [(arrow_function) (function_expression)])
  ]) @function
(assignment_expression left: (member_expression object: (this) @owner property: (_) @name)) @field
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(identifier) (member_expression)]) @variable @declaration
((assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: (call_expression function: (identifier) @_callee)) @variable @declaration
  (#eq? @_callee "require"))
((assignment_expression left: (member_expression object: (_) @owner property: (_) @name)) @variable (#not-eq? @name "prototype"))
(assignment_expression right: (class name: (_) @name) @class)
((assignment_expression left: (_) @_left right: (function_expression name: (_) @name) @function) (#eq? @_left "module.exports"))
(export_statement value: (function_expression name: (_) @name) @function)
(export_statement "default" @name value: [(function_expression !name) (arrow_function)]) @function
(binary_expression right: (function_expression name: (_) @name) @function)
(return_statement (function_expression name: (_) @name) @function)

; `Object.defineProperty(owner, "name", ...)` and helpers like it.
((call_expression function: (_) @_callee arguments: (arguments . (_) @owner . (string) @name . (_))) @function
  (#match? @_callee "^(Object\\.)?define(Property|Getter|Method)$"))

; An object whose members go to another: `A.prototype = {...}`, `Object.assign(A.prototype, {...})`.
((assignment_expression left: (member_expression object: (identifier) @name property: (_) @_key) right: (object)) @extension
  (#eq? @_key "prototype"))
((call_expression
  function: (_) @_callee
  arguments: (arguments . [(identifier) @name (member_expression object: (identifier) @name)] . (object))) @extension
  (#match? @_callee "^Object\\.(assign|defineProperties)$"))
((pair key: (property_identifier) @name value: (object . (method_definition name: (_) @_key parameters: (_) @_none))) @function
  (#eq? @_key "get") (#eq? @_none "()"))

(decorator) @mark

(import_statement (import_clause (identifier) @alias) source: (_) @source) @import
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @source) @import
(import_statement (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias))) source: (_) @source) @import
(export_statement (export_clause (export_specifier name: (_) @name alias: (_)? @alias)) source: (_) @source) @import
(export_statement (export_clause (export_specifier name: (_) @name alias: (_) @alias)) !source) @import
(export_statement "*" @all source: (_) @source) @import
(export_statement (namespace_export (identifier) @alias) source: (_) @source) @import
((variable_declarator
  name: [(identifier) @alias (object_pattern (shorthand_property_identifier_pattern) @name)]
  value: (call_expression function: (identifier) @_callee arguments: (arguments (string) @source))) @import
  (#eq? @_callee "require"))
((variable_declarator
  name: (identifier) @alias
  value: (member_expression
    object: (call_expression function: (identifier) @_callee arguments: (arguments (string) @source))
    property: (_) @name)) @import
  (#eq? @_callee "require"))
((assignment_expression
  left: (member_expression property: (_) @alias)
  right: [
    (call_expression function: (identifier) @_callee arguments: (arguments (string) @source))
    (member_expression
      object: (call_expression function: (identifier) @_callee arguments: (arguments (string) @source))
      property: (_) @name)
  ]) @import
  (#eq? @_callee "require"))
