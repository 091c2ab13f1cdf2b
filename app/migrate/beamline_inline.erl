%% Puts an adapter's body in the place of a call. Each argument is still evaluated once and in
%% order, and each new variable has a name that the function does not use.
-module(beamline_inline).
-export([call/4, as_fun/3, fresh/2, enclose/2, joined/2]).
-export_type([scope/0]).

-include("beamline_tokens.hrl").

-type items() :: beamline_tokens:items().

%% `is_repeated' is for code that a macro or a record may put several times into one function, where
%% nothing can be bound. In a macro's own body, any variable may stand for an expression.
%% `locals' are the variables that the latest body binds.
-type scope() :: #{
    taken := [atom()],
    tokens := [beamline_tokens:token()],
    is_repeated := boolean(),
    is_macro := boolean(),
    defined := [atom()],
    locals := [atom()],
    line_break := string(),
    atom() => term()
}.

%% Gives the matches that have to come first, and the expression. `Site' is the call's first token.
-spec call(beamline_adapter:rule(), [items()], beamline_tokens:token(), scope()) ->
    {[items()], items(), scope()}.
call(#{parameters := Parameters, uses := Uses} = Rule, Arguments, Site, Scope) ->
    Kinds = [
        {Parameter, judge(Parameter, Argument, Uses, Scope)}
     || {Parameter, Argument} <- lists:zip(Parameters, Arguments)
    ],
    Effects = [Parameter || {Parameter, effect} <- Kinds],
    Bound = (Effects -- keep_order(Effects, Uses)) ++ [Parameter || {Parameter, bind} <- Kinds],
    case Scope of
        #{is_repeated := true} when Bound =/= [] -> apply_fun(Rule, Arguments, Site, Scope);
        #{is_repeated := true} -> call_repeated(locals(Rule), Rule, Arguments, Site, Scope);
        _ -> substitute(Rule, Arguments, Bound, Site, Scope)
    end.

-spec call_repeated([atom()], beamline_adapter:rule(), [items()], #token{}, scope()) ->
    {[items()], items(), scope()}.
call_repeated([], Rule, Arguments, Site, Scope) -> substitute(Rule, Arguments, [], Site, Scope);
call_repeated(_, Rule, Arguments, Site, Scope) -> apply_fun(Rule, Arguments, Site, Scope).

%% An argument is `free' to stand anywhere, has to `bind' a variable, or has an `effect'.
-spec judge(atom(), items(), [beamline_adapter:use()], scope()) -> free | bind | effect.
judge(Parameter, Argument, Uses, #{tokens := Tokens, is_macro := IsMacro}) ->
    Own = [When || {When, Name} <- Uses, Name =:= Parameter, Name =/= '_'],
    case {Argument, Own} of
        {[?IS(var)], _} when IsMacro ->
            effect;
        %% The compiler would find the variable unused.
        {[?VARIABLE(Name)], []} ->
            pick(length([Same || ?VARIABLE(Same) <- Tokens, Same =:= Name]) > 2, free, bind);
        {[#token{}], _} ->
            free;
        {[?GROUP('[', [])], _} ->
            free;
        _ ->
            pick(is_pure(Argument) andalso not IsMacro, pick(Own =:= [now], free, bind), effect)
    end.

-spec pick(boolean(), Value, Value) -> Value.
pick(true, Value, _) -> Value;
pick(false, _, Value) -> Value.

-spec is_pure(items()) -> boolean().
is_pure([#token{}]) ->
    true;
is_pure([?GROUP('fun', _)]) ->
    true;
is_pure([?IS('fun'), ?IS(atom) | _] = Items) ->
    length(Items) =< 6 andalso lists:all(fun(Item) -> is_record(Item, token) end, Items);
is_pure([?GROUP(Open, Items)]) when Open =:= '{'; Open =:= '[' ->
    lists:all(fun is_pure/1, beamline_tokens:split(Items, ','));
is_pure(_) ->
    false.

%% The last of the arguments with effects, if the body begins by reading each once and in order.
-spec keep_order([atom()], [beamline_adapter:use()]) -> [atom()].
keep_order([], _) ->
    [];
keep_order(Effects, Uses) ->
    Own = fun(Some) -> [Use || {_, Name} = Use <- Some, lists:member(Name, Effects)] end,
    First = Own(lists:takewhile(fun(Use) -> Use =/= effect end, Uses)),
    case First =:= [{now, Name} || Name <- Effects] andalso First =:= Own(Uses) of
        true -> Effects;
        false -> keep_order(tl(Effects), Uses)
    end.

-spec locals(beamline_adapter:rule()) -> [atom()].
locals(#{parameters := Parameters, body := Body}) ->
    lists:usort(beamline_tokens:variables(Body)) -- Parameters.

-spec substitute(beamline_adapter:rule(), [items()], [atom()], #token{}, scope()) ->
    {[items()], items(), scope()}.
substitute(#{parameters := Parameters} = Rule, Arguments, Bound, Site, Scope) ->
    Given = lists:zip(Parameters, Arguments),
    {Names, Named} = name_variables(Rule, Bound, Scope),
    Matches = [
        map_get(Parameter, Names) ++ beamline_tokens:new(" =") ++
            beamline_tokens:with_before(" ", Argument)
     || {Parameter, Argument} <- Given, lists:member(Parameter, Bound)
    ],
    Values = maps:merge(maps:from_list(Given), Names),
    Locals = beamline_tokens:variables([hd(map_get(Local, Names)) || Local <- locals(Rule)]),
    Body = beamline_tokens:substitute(body(Rule, Site, Scope), maps:remove('_', Values)),
    {Matches, Body, Named#{locals := Locals}}.

-spec name_variables(beamline_adapter:rule(), [atom()], scope()) -> {#{atom() => items()}, scope()}.
name_variables(#{body := Body} = Rule, Parameters, Scope) ->
    Name = fun(Variable, Before) ->
        {Own, After} =
            case lists:member(Variable, beamline_tokens:variables(Body)) of
                true -> fresh(Variable, Before);
                false -> {beamline_tokens:new("_"), Before}
            end,
        {{Variable, Own}, After}
    end,
    {Names, Named} = lists:mapfoldl(Name, Scope, Parameters ++ locals(Rule)),
    {maps:from_list(Names), Named}.

%% Those of a macro or a record meet every function's that uses it, so they end in two underscores.
-spec fresh(atom(), scope()) -> {items(), scope()}.
fresh(Variable, Scope) -> fresh(atom_to_list(Variable), 0, Scope).

-spec fresh(string(), non_neg_integer(), scope()) -> {items(), scope()}.
fresh(Stem, Number, #{taken := Taken, tokens := Function} = Scope) ->
    Text = lists:concat([Stem | [Number || Number > 0]] ++ ["__" || Function =:= []]),
    case lists:member(list_to_atom(Text), Taken) of
        true -> fresh(Stem, Number + 1, Scope);
        false -> {beamline_tokens:new(Text), Scope#{taken := [list_to_atom(Text) | Taken]}}
    end.

%% Without its comments, and indented as the call's line is.
-spec body(beamline_adapter:rule(), #token{}, scope()) -> items().
body(#{body := Body}, #token{indent = Indent}, #{line_break := Break, defined := Defined}) ->
    Base = (beamline_tokens:first(Body))#token.indent,
    Move = fun(#token{before = Before, indent = Own} = Token) ->
        Inner = Indent ++ lists:nthtail(min(length(Base), length(Own)), Own),
        Moved = pick(lists:member($\n, Before), Break ++ Inner, Before),
        Token#token{before = Moved, indent = Inner, place = 0}
    end,
    Tokens = qualify(lists:map(Move, beamline_tokens:flatten(Body)), Defined),
    {ok, Items} = beamline_tokens:nest(Tokens),
    beamline_tokens:with_before("", Items).

%% The client may have a function of its own with the name of a BIF.
-spec qualify([#token{}], [atom()]) -> [#token{}].
qualify([?IS(':') = Colon, Name | Rest], Defined) ->
    [Colon, Name | qualify(Rest, Defined)];
qualify([?ATOM(Name) = Token, ?IS('(') = Open | Rest], Defined) ->
    Qualified = beamline_tokens:with_before(Token#token.before, beamline_tokens:new("erlang:")),
    pick(lists:member(Name, Defined), Qualified ++ [Token#token{before = ""}], [Token]) ++
        [Open | qualify(Rest, Defined)];
qualify([Token | Rest], Defined) ->
    [Token | qualify(Rest, Defined)];
qualify([], _) ->
    [].

-spec as_fun(beamline_adapter:rule(), #token{}, scope()) -> {items(), scope()}.
as_fun(#{parameters := Parameters} = Rule, Site, Scope) ->
    {Names, Named} = name_variables(Rule, Parameters, Scope),
    [#group{items = [Head, Arrow, _]} = Fun] = beamline_tokens:new("fun() -> x end"),
    Body = beamline_tokens:substitute(body(Rule, Site, Scope), maps:remove('_', Names)),
    Items = [
        Head#group{items = joined([map_get(Parameter, Names) || Parameter <- Parameters], " ")},
        Arrow
        | beamline_tokens:with_before(" ", Body)
    ],
    {[Fun#group{items = Items}], Named}.

-spec apply_fun(beamline_adapter:rule(), [items()], #token{}, scope()) -> {[], items(), scope()}.
apply_fun(Rule, Arguments, Site, Scope) ->
    {Fun, Named} = as_fun(Rule, Site, Scope),
    [Callee, Given] = beamline_tokens:new("()()"),
    {[], [Callee#group{items = Fun}, Given#group{items = joined(Arguments, " ")}], Named}.

%% With commas between them, and `Gap' after each comma.
-spec joined([items()], string()) -> items().
joined([], _) ->
    [];
joined([First | Rest], Gap) ->
    beamline_tokens:with_before("", First) ++
        [
            Item
         || Part <- Rest, Item <- beamline_tokens:new(",") ++ beamline_tokens:with_before(Gap, Part)
        ].

%% Makes one expression of the matches and of what follows them.
-spec enclose([items()], items()) -> items().
enclose([], Items) ->
    Items;
enclose(Matches, Items) ->
    #token{before = Before} = beamline_tokens:first(Items),
    [Block] = beamline_tokens:with_before(Before, beamline_tokens:new("begin end")),
    [Block#group{items = beamline_tokens:with_before(" ", joined(Matches ++ [Items], " "))}].
