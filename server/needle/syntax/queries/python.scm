((function_definition name: (identifier) @name) @test (#match? @name "^test"))
(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(assignment left: (identifier) @name) @variable
(assignment left: (pattern_list (identifier) @name)) @variable
((assignment left: (attribute object: (identifier) @owner attribute: (identifier) @name)) @field (#eq? @owner "self"))
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @class

(decorator) @mark
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))

(import_statement name: (dotted_name) @source) @import
(import_statement name: (aliased_import name: (_) @source alias: (_) @alias)) @import
(import_from_statement module_name: (_) @source name: (dotted_name) @name) @import
(import_from_statement module_name: (_) @source name: (aliased_import name: (_) @name alias: (_) @alias)) @import
(import_from_statement module_name: (_) @source (wildcard_import) @all) @import
