// An island grammar: it knows the stream constructs, and C++ only as far as it takes to find them.
//
// Each entry rule parses the inside of one bracketed group, in which inner groups are single tokens. So
// lookahead never leaves a statement, and a mistake spoils only the statement that holds it: every
// declaration and statement has a last alternative that takes anything. Where alternatives overlap, the
// first one wins.
parser grammar SluiceParser;

options { tokenVocab = SluiceLexer; }

// Entry rules

declarations: declaration* unendedDeclaration? EOF;
statements: statement* unendedStatement? EOF;
parenthesised: graph EOF;
attributes: (USING space=word COLON)? attribute? (COMMA attribute?)* EOF;

// Namespaces and classes

declaration
  : ACCESS COLON
  | filterDeclaration
  | scope=scopeHead BRACES
  | synchronizedMember
  | malformedFilter
  | otherDeclaration
  ;

scopeHead
  : classHead
  | (specifier | ACCESS)* (NAMESPACE ~(SEMICOLON | BRACES)* | EXTERN LITERAL)
  ;

classHead
  : (templateHead | specifier | CV)* CLASS_KEY
    (word | SCOPE | angles | ATTRIBUTE | ALIGNAS PARENS)* (COLON ~(SEMICOLON | BRACES)*)?
  ;

synchronizedMember
  : (templateHead | typePart | specifier)*? SYNCHRONIZED (typeWord | specifier | SCOPE | TILDE | OPERATOR | OPERATOR_NAME)
    ~(SEMICOLON | BRACES)*? PARENS ~(SEMICOLON | BRACES)* (SEMICOLON | BRACES)
  ;

// Not C++ even if `filter` names a type.
malformedFilter
  : (templateHead | specifier)* FILTER CV* (BUILTIN_TYPE | qualifiedName (NAME | MEMBER)) otherDeclaration
  ;

otherDeclaration: ~(SEMICOLON | BRACES)* (SEMICOLON | BRACES);
unendedDeclaration: ~(SEMICOLON | BRACES)+;

// Filters

filterDeclaration
  : (~(SEMICOLON | BRACES | ARROW)*? keyword=FILTER specifier* | (templateHead | specifier | ACCESS COLON)*)
    input=type ARROW output=type declaratorName parameters=PARENS
    functionQualifier* virtualSpecifiers (body=BRACES | SEMICOLON)
  ;

declaratorName: (word angles? SCOPE)* (word angles? | OPERATOR (PARENS | BRACKETS) | OPERATOR_NAME);
functionQualifier: CV | AMPERSAND | AND | EXCEPTION_SPECIFIER PARENS? | ATTRIBUTE;
virtualSpecifiers: (REQUIRES requiresExpression | ~(SEMICOLON | BRACES | ARROW))*;

specifier: SPECIFIER | CONSTEXPR | EXTERN LITERAL? | SYNCHRONIZED | ATTRIBUTE | ALIGNAS PARENS | MACRO | PREFIX;
templateHead: TEMPLATE angles? (REQUIRES constraint ((AND | OR) constraint)*)?;
constraint: PARENS | requiresExpression | qualifiedName;
requiresExpression: REQUIRES PARENS? BRACES;

type: (typeWord | SCOPE typeWord) typePart*?;
typePart: typeWord | SCOPE (TEMPLATE? word | STAR) | angles | STAR | AMPERSAND | AND | BRACKETS;
typeWord: word | BUILTIN_TYPE | CV | CLASS_KEY | ELABORATION | DECLTYPE PARENS;
qualifiedName: SCOPE? word angles? (SCOPE TEMPLATE? word angles?)*;
angles: LESS (angles | ~(LESS | GREATER | SEMICOLON | ARROW))* GREATER;
word: NAME | MACRO | PREFIX | ADDFILTER | FILTER | PUSH | SYNCHRONIZED | WORK;

// An entry rule too: the inside of `work (...)`, if it is only a type.
unnamedVariable
  : ATTRIBUTE* (CV | CLASS_KEY | ELABORATION)* (BUILTIN_TYPE (BUILTIN_TYPE | CV)* | DECLTYPE PARENS | qualifiedName)
    (CV | STAR | AMPERSAND | AND)* EOF
  ;

attribute: (space=word SCOPE)? name=~(COMMA | SCOPE | PARENS) arguments=PARENS? OTHER?;

// Function bodies. What controls a statement is a statement of its own here, so none nests.

statement
  : BRACES                                                    # compoundStatement
  | control                                                   # controlStatement
  | (ATTRIBUTE | PREFIX)                                      # prefixStatement
  | classHead BRACES                                          # localClass
  | WORK PARENS BRACES                                        # workBlock
  | SYNCHRONIZED PARENS BRACES                                # synchronizedBlock
  | PUSH (MEMBER | assignment) ~SEMICOLON* SEMICOLON          # pushAsName
  | PUSH value=expression (ARROW target=expression)? SEMICOLON  # pushStatement
  | RETURN expression SEMICOLON                               # returnStatement
  | (ARROW | BRANCH | ALTERNATIVE) BRACES                     # graphBlock
  | ADDFILTER operand SEMICOLON                               # addfilterStatement
  | filterDeclaration                                         # localFilter
  | graph SEMICOLON                                           # graphStatement
  | ~SEMICOLON* SEMICOLON                                     # otherStatement
  ;

unendedStatement: ~SEMICOLON+;

control
  : (IF CONSTEXPR? | CONDITION) PARENS
  | IF NOT? CONSTEXPR
  | INTRODUCER
  | (CASE ~(SEMICOLON | COLON)* | word) COLON
  ;

assignment: (PLUS | STAR | AMPERSAND | BINARY | GREATER GREATER)? ASSIGN;
expression: item+;
item: ~(SEMICOLON | ARROW | KEYED_ARROW | BRANCH | ALTERNATIVE);

// Graphs. An ordinary expression statement is a graph of one operand too; Clang tells if it calls a filter.

graph: operand (connector operand)*;
connector: ARROW | KEYED_ARROW key=PARENS | BRANCH | ALTERNATIVE;
operand: (label=BRACKETS labelledCore | core) replication?;
labelledCore: (word | SCOPE) item*? | PARENS (MEMBER item+?)?;
core: item+?;
replication: PLUS | COLON BRACKETS;
