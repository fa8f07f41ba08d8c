((method_declaration (modifiers "public") name: (_) @name parameters: (_) @_none) @test
  (#match? @name "^test") (#eq? @_none "()"))
(method_declaration name: (_) @name body: (_)) @function
(method_declaration name: (_) @name !body) @function @declaration
(constructor_declaration name: (_) @name) @function
(annotation_type_element_declaration name: (_) @name) @field
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(record_declaration parameters: (formal_parameters (formal_parameter name: (_) @name) @field))
(annotation_type_declaration name: (_) @name) @class
(field_declaration declarator: (variable_declarator name: (_) @name)) @field
(constant_declaration declarator: (variable_declarator name: (_) @name)) @field
(enum_constant name: (_) @name) @field

[(annotation) (marker_annotation)] @mark
(superclass (_) @base)
(type_list (_) @base)

(import_declaration (scoped_identifier scope: (_) @source name: (_) @name) .) @import
(import_declaration (scoped_identifier) @source (asterisk) @all) @import
