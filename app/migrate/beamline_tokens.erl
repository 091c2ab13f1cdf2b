%% Source as OTP's scanner gives it, with its brackets and blocks nested. Printing gives back every
%% byte, so an edit changes only the tokens that it replaces.
-module(beamline_tokens).
-export([
    scan/1,
    new/1,
    parse/1,
    nest/1,
    flatten/1,
    text/1,
    split/2,
    first/1,
    with_before/2,
    variables/1,
    substitute/2,
    fit/3
]).
-export_type([token/0, item/0, items/0]).

-include("beamline_tokens.hrl").

-type token() :: #token{}.
-type item() :: #token{} | #group{}.
-type items() :: [item()].

%% Gives the tokens of each form. The last token of all is `eof'.
-spec scan(string()) -> {ok, [[token()]]} | {error, non_neg_integer(), string()}.
scan(Source) ->
    case erl_scan:string(Source, 1, [text, return]) of
        {ok, Tokens, _} -> {ok, cut_forms(attach(Tokens, [], "", 1))};
        {error, {Line, Module, Cause}, _} -> {error, Line, Module:format_error(Cause)}
    end.

-spec attach([erl_scan:token()], [string()], string(), pos_integer()) -> [token()].
attach([], Blanks, _, _) ->
    [#token{category = eof, text = "", before = lists:append(lists:reverse(Blanks))}];
attach([Token | Rest], Blanks, Indent, Place) ->
    case erl_scan:category(Token) of
        Category when Category =:= white_space; Category =:= comment ->
            attach(Rest, [erl_scan:text(Token) | Blanks], Indent, Place);
        Category ->
            Before = lists:append(lists:reverse(Blanks)),
            %% The text of a dot has the blank after it.
            {Text, After} =
                case {Category, erl_scan:text(Token)} of
                    {dot, [$. | Blank]} -> {".", [Blank]};
                    {_, Whole} -> {Whole, []}
                end,
            Own = #token{
                category = Category,
                value = erl_scan:symbol(Token),
                text = Text,
                before = Before,
                indent = find_indent(lists:reverse(Before), "", Indent),
                line = erl_scan:line(Token),
                place = Place
            },
            [Own | attach(Rest, After, Own#token.indent, Place + 1)]
    end.

-spec find_indent(string(), string(), string()) -> string().
find_indent([$\n | _], Own, _) -> Own;
find_indent([Blank | Rest], Own, Earlier) -> find_indent(Rest, [Blank | Own], Earlier);
find_indent([], _, Earlier) -> Earlier.

-spec cut_forms([token()]) -> [[token()]].
cut_forms(Tokens) ->
    case lists:splitwith(fun(?IS(Category)) -> Category =/= dot end, Tokens) of
        {Form, [Dot | Rest]} -> [Form ++ [Dot] | cut_forms(Rest)];
        {Form, []} -> [Form]
    end.

%% For a few tokens of our own.
-spec new(io_lib:chars()) -> items().
new(Text) ->
    {ok, [Tokens]} = scan(lists:flatten(Text)),
    {ok, Items} = nest([Token#token{place = 0} || Token <- lists:droplast(Tokens)]),
    Items.

%% A macro counts as a variable, without its arguments.
-spec parse([token()]) -> {ok, erl_parse:abstract_form()} | {error, non_neg_integer(), string()}.
parse(Form) ->
    case erl_parse:parse_form(for_parser(Form)) of
        {ok, Tree} -> {ok, Tree};
        {error, {Line, Module, Cause}} -> {error, Line, Module:format_error(Cause)}
    end.

-spec for_parser([token()]) -> [erl_scan:token()].
for_parser([?IS('?'), ?IS('?') = Second | Rest]) ->
    for_parser([Second | Rest]);
for_parser([?IS('?'), #token{line = Line} | Rest]) ->
    [{var, erl_anno:new(Line), '_'} | for_parser(pass_arguments(Rest, 0))];
for_parser([#token{category = Category, value = Value, line = Line} | Rest]) ->
    HasValue = lists:member(Category, [atom, var, integer, float, char, string]),
    case HasValue orelse Value =/= Category of
        true -> [{Category, erl_anno:new(Line), Value} | for_parser(Rest)];
        false -> [{Category, erl_anno:new(Line)} | for_parser(Rest)]
    end;
for_parser([]) ->
    [].

-spec pass_arguments([token()], non_neg_integer()) -> [token()].
pass_arguments([?IS('(') | Rest], Depth) -> pass_arguments(Rest, Depth + 1);
pass_arguments([?IS(')') | Rest], 1) -> Rest;
pass_arguments([?IS(')') | Rest], Depth) when Depth > 1 -> pass_arguments(Rest, Depth - 1);
pass_arguments([_ | Rest], Depth) when Depth > 0 -> pass_arguments(Rest, Depth);
pass_arguments(Rest, _) -> Rest.

-spec nest([token()]) -> {ok, items()} | error.
nest(Tokens) ->
    try nest(Tokens, none, []) of
        {Items, _} -> {ok, Items}
    catch
        throw:unbalanced -> error
    end.

-spec nest([token()], atom(), items()) -> {items(), [token()]}.
nest([], none, Items) ->
    {lists:reverse(Items), []};
nest([], _, _) ->
    throw(unbalanced);
nest([?IS(Closer) | _] = Rest, Closer, Items) ->
    {lists:reverse(Items), Rest};
nest([Token | Rest], Closer, Items) ->
    case closer(Token#token.category, Rest) of
        none ->
            nest(Rest, Closer, [Token | Items]);
        Own ->
            {Inner, [Close | After]} = nest(Rest, Own, []),
            nest(After, Closer, [#group{open = Token, items = Inner, close = Close} | Items])
    end.

%% A `fun' has no end if it names a function, or is a type.
-spec closer(atom(), [token()]) -> atom().
closer('fun', [?IS(var), ?IS('(') | _]) ->
    'end';
closer('fun', [?IS('(') | _] = Rest) ->
    case pass_arguments(Rest, 0) of
        [?IS(Next) | _] when Next =:= '->'; Next =:= 'when' -> 'end';
        _ -> none
    end;
closer(Category, _) ->
    Blocks = ['begin', 'case', 'if', 'receive', 'try', 'maybe'],
    case lists:member(Category, Blocks) of
        true -> 'end';
        false -> maps:get(Category, #{'(' => ')', '[' => ']', '{' => '}', '<<' => '>>'}, none)
    end.

-spec flatten(items()) -> [token()].
flatten(Items) -> lists:foldr(fun flatten/2, [], Items).

-spec flatten(item(), [token()]) -> [token()].
flatten(#group{open = Open, items = Items, close = Close}, After) ->
    [Open | lists:foldr(fun flatten/2, [Close | After], Items)];
flatten(Token, After) ->
    [Token | After].

-spec text(items()) -> io_lib:chars().
text(Items) -> [[Before, Text] || #token{before = Before, text = Text} <- flatten(Items)].

%% Without the separators.
-spec split(items(), atom()) -> [items()].
split([], _) ->
    [];
split(Items, Category) ->
    IsPart = fun(Item) -> not is_record(Item, token) orelse Item#token.category =/= Category end,
    case lists:splitwith(IsPart, Items) of
        {Part, [_ | Rest]} -> [Part | split(Rest, Category)];
        {Part, []} -> [Part]
    end.

-spec first(items()) -> token().
first([#group{open = Open} | _]) -> Open;
first([Token | _]) -> Token.

-spec with_before(string(), items()) -> items().
with_before(Before, [#group{open = Open} = Group | Rest]) ->
    [Group#group{open = Open#token{before = Before}} | Rest];
with_before(Before, [Token | Rest]) ->
    [Token#token{before = Before} | Rest].

%% One for each time that it stands there.
-spec variables(items()) -> [atom()].
variables(Items) -> [Name || ?VARIABLE(Name) <- flatten(Items), Name =/= '_'].

-spec substitute(items(), #{atom() => items()}) -> items().
substitute(Items, Values) -> substitute(Items, Values, ',', ',').

-spec substitute(items(), #{atom() => items()}, atom(), atom()) -> items().
substitute([?VARIABLE(Name) = Token | Rest], Values, Last, End) when is_map_key(Name, Values) ->
    Next = lists:sublist(Rest, 1) ++ [#token{category = End, text = ""}],
    Value = with_before(Token#token.before, map_get(Name, Values)),
    fit(Value, Last, (first(Next))#token.category) ++ substitute(Rest, Values, var, End);
substitute([#group{open = ?IS(Open), items = Items} = Group | Rest], Values, _, End) ->
    Inner =
        case Open of
            '<<' -> substitute(Items, Values, '<<', '>>');
            _ -> substitute(Items, Values, ',', ',')
        end,
    [Group#group{items = Inner} | substitute(Rest, Values, ')', End)];
substitute([?IS(',') = Token | Rest], Values, _, '>>') ->
    [Token | substitute(Rest, Values, '<<', '>>')];
substitute([Token | Rest], Values, _, End) ->
    [Token | substitute(Rest, Values, Token#token.category, End)];
substitute([], _, _, _) ->
    [].

%% Puts an expression in brackets, if it needs them between tokens of these categories.
-spec fit(items(), atom(), atom()) -> items().
fit(Items, Last, Next) ->
    IsCall =
        case Items of
            [?IS(atom), ?GROUP('(', _)] -> true;
            [?IS(atom), ?IS(':'), ?IS(atom), ?GROUP('(', _)] -> true;
            _ -> false
        end,
    IsClear =
        lists:member(Last, [',', '|', '->', '=', '=>', ':=', '<-']) andalso
            lists:member(Next, [',', '|', 'of', ';', dot, 'catch', 'after', '||', '=>']),
    IsTight = lists:member(Last, [':', '<<']) orelse lists:member(Next, ['(', '#', ':']),
    IsSingle = length(Items) =:= 1 andalso {(first(Items))#token.category, Next} =/= {'fun', '('},
    case IsSingle orelse IsClear orelse (IsCall andalso not IsTight) of
        true ->
            Items;
        false ->
            [Brackets] = with_before((first(Items))#token.before, new("()")),
            [Brackets#group{items = with_before("", Items)}]
    end.
