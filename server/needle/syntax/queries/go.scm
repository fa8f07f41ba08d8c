((function_declaration name: (_) @name) @test (#match? @name "^(Test|Example|Fuzz)([^a-z]|$)") (#not-eq? @name "TestMain"))
(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
(short_var_declaration left: (_ . (identifier) @name) right: (_ . (func_literal))) @function
(method_elem name: (_) @name) @function @declaration
(type_spec name: (_) @name) @class
(type_alias name: (_) @name) @class
(field_declaration name: (_) @name) @field
(const_spec name: (identifier) @name) @variable
(var_spec name: (identifier) @name) @variable

(field_declaration !name type: (_) @base)
(interface_type (type_elem (_) @base))

(import_spec !name path: (_) @source) @import
(import_spec name: (package_identifier) @alias path: (_) @source) @import
(import_spec name: (dot) @all path: (_) @source) @import
