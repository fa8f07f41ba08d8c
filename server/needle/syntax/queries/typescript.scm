(function_signature name: (_) @name) @function @declaration
(method_signature name: (_) @name) @function @declaration
(abstract_method_signature name: (_) @name) @function @declaration
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class @declaration
(type_alias_declaration name: (_) @name) @class @declaration
(enum_declaration name: (_) @name) @class
(internal_module name: (_) @name) @module
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function
(public_field_definition name: (_) @name) @field
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name @owner) @field
(property_signature name: (_) @name) @field @declaration
(enum_assignment name: (_) @name) @field
(enum_body name: (_) @name @field)

(extends_clause value: (_) @base)
(extends_type_clause type: (_) @base)
(implements_clause (_) @base)
