(method_declaration name: (_) @name body: (_)) @function
(method_declaration name: (_) @name !body) @function @declaration
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(class_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(delegate_declaration name: (_) @name) @class
(namespace_declaration name: (_) @name) @module
(property_declaration name: (_) @name) @field
(event_declaration name: (_) @name) @field
(enum_member_declaration name: (_) @name) @field
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @field
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @field

(attribute_list) @mark
(base_list [(identifier) (qualified_name) (generic_name)] @base)

(using_directive !name [(identifier) (qualified_name)] @source) @import @all
