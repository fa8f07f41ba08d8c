((method name: (_) @name) @test (#match? @name "^test_"))
((call method: (identifier) @_callee arguments: (argument_list . (string) @name) block: (_)) @test
  (#any-of? @_callee "it" "specify" "test" "scenario"))
((call method: (identifier) @_callee arguments: (argument_list . (_) @name) block: (_)) @suite
  (#any-of? @_callee "describe" "context" "feature"))

(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(alias name: (_) @name) @function
((call method: (identifier) @_callee arguments: (argument_list . (simple_symbol) @name)) @function
  (#any-of? @_callee "define_method" "alias_method" "scope"))
((call method: (identifier) @_callee arguments: (argument_list (simple_symbol) @name)) @field
  (#match? @_callee "^([cm]?attr_(reader|writer|accessor)|class_attribute)$"))
(class name: [(constant) @name (scope_resolution scope: (_) @owner name: (_) @name)]) @class
(module name: [(constant) @name (scope_resolution scope: (_) @owner name: (_) @name)]) @module
(assignment left: (constant) @name) @variable
(assignment left: (instance_variable) @name @owner) @field

(superclass (_) @base)
((call !receiver method: (identifier) @_callee arguments: (argument_list [(constant) (scope_resolution)] @base))
  (#any-of? @_callee "include" "extend" "prepend"))

((call method: (identifier) @_callee arguments: (argument_list . (string) @source)) @import @all
  (#any-of? @_callee "require" "require_relative"))
