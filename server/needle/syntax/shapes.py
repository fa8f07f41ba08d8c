"""The node types through which values move, for all grammars at once: they seldom clash."""


def _set(types: str) -> frozenset[str]:
    return frozenset(types.split())


def _each(types: str, fields: tuple[str, str]) -> dict[str, tuple[str, str]]:
    return dict.fromkeys(types.split(), fields)


# The fields of the target and the value. Where a grammar has no such field, the first and the last child stand in.
ASSIGNMENTS = {
    **_each(
        "assignment augmented_assignment assignment_expression augmented_assignment_expression assignment_statement "
        "compound_assignment_expr short_var_declaration operator_assignment assignment_pattern range_clause "
        "object_assignment_pattern for_in_clause for_in_statement",
        ("left", "right"),
    ),
    **_each(
        "variable_declarator var_spec const_spec const_item static_item named_expression default_parameter "
        "typed_default_parameter public_field_definition enhanced_for_statement",
        ("name", "value"),
    ),
    **_each("let_declaration let_condition for_expression", ("pattern", "value")),
    "for_statement": ("left", "right"),
    "init_declarator": ("declarator", "value"),
    "field_definition": ("property", "value"),
}
INLINE_BINDINGS = _set("let_condition named_expression")
LOOPS = frozenset(("for_statement", "for_in_statement", "for_expression", "enhanced_for_statement"))
PAIRS = {
    **_each("pair keyed_element element_value_pair", ("key", "value")),
    "keyword_argument": ("name", "value"),
    "initializer_pair": ("designator", "value"),
    "field_initializer": ("field", "value"),
}
SHORTHANDS = frozenset(("shorthand_property_identifier", "shorthand_field_initializer"))
UNPACKINGS = frozenset(("shorthand_property_identifier_pattern", "shorthand_field_identifier"))
# Unpackings under another name, as in `{key: name}`.
RENAMINGS = frozenset(("pair_pattern", "field_pattern"))

# The fields of the test, and of what it guards. A case with no such field guards the rest of itself.
BRANCHES = {
    **_each(
        "if_statement if_expression elif_clause if unless elsif conditional conditional_expression ternary_expression",
        ("condition", "consequence"),
    ),
    **_each(
        "while_statement while_expression while until if_modifier unless_modifier switch_statement switch_expression",
        ("condition", "body"),
    ),
    **_each("match_expression expression_switch_statement case", ("value", "body")),
    **_each("switch_case case_statement expression_case switch_section switch_block_statement_group", ("value", "")),
    **_each("match_arm when case_clause switch_rule", ("pattern", "")),
    "match_statement": ("subject", "body"),
}
ARGUMENTS = frozenset(("argument_list", "arguments", "annotation_argument_list", "attribute_argument_list"))
TOKENS = "token_tree"
UNLABELLED_FIELD = ("literal_value", "literal_element")
ROWS = ARGUMENTS | _set("initializer_list literal_value tuple")
TABLES = ROWS | _set("list array array_expression")
PARAMETERS = _set(
    "parameters formal_parameters parameter_list method_parameters closure_parameters block_parameters "
    "lambda_parameters"
)
RETURNS = frozenset(("return_statement", "return_expression", "return", "arrow_expression_clause", "yield"))
IMPORTS = _set(
    "import_statement import_from_statement import_declaration use_declaration using_directive preproc_include "
    "export_clause"
)
MARKS = frozenset(("decorator", "attribute_item", "annotation", "marker_annotation", "attribute_list"))
FUNCTIONS = _set("function_item method singleton_method function_definition function_declaration method_declaration")

# Their children are statements or members.
BLOCKS = _set(
    "module program source_file translation_unit compilation_unit block statement_block compound_statement "
    "statement_list body_statement block_body then else class_body declaration_list field_declaration_list "
    "constructor_body interface_body enum_body enum_body_declarations object_type switch_body switch_block match_block "
    "enumerator_list enum_variant_list enum_member_declaration_list preproc_if preproc_ifdef preproc_else"
)
STRINGS = _set(
    "string string_literal raw_string_literal interpreted_string_literal template_string char_literal rune_literal "
    "character_literal verbatim_string_literal interpolated_string_expression simple_symbol heredoc_body"
)
