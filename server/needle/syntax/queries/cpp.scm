(function_definition declarator: [
  (function_declarator declarator: [
    (field_identifier) @name
    (destructor_name) @name
    (qualified_identifier scope: (_) @owner name: [(identifier) (destructor_name)] @name)
    (qualified_identifier name: (qualified_identifier scope: (_) @owner name: (identifier) @name))
  ])
  (_ (function_declarator declarator: [
    (field_identifier) @name
    (qualified_identifier scope: (_) @owner name: (identifier) @name)
    (qualified_identifier name: (qualified_identifier scope: (_) @owner name: (identifier) @name))
  ]))
]) @function
(field_declaration declarator: [
  (function_declarator declarator: (field_identifier) @name)
  (_ (function_declarator declarator: (field_identifier) @name))
]) @function @declaration
(field_declaration declarator: (reference_declarator (field_identifier) @name)) @field
(class_specifier name: (type_identifier) @name body: (_)) @class
(alias_declaration name: (_) @name) @class
(namespace_definition name: (_) @name) @module

(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
