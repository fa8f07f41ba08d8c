; JavaScript's nodes that TypeScript names differently.
(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @function
(field_definition property: (_) @name) @field
(class_heritage [(identifier) (member_expression)] @base)
