%% Merges a client's clauses on the old result with the adapter's, which make that from the new one.
%% It gives up wherever it cannot tell that the same clause would still be chosen.
-module(beamline_clauses).
-export([merge/3, match/3]).

-include("beamline_tokens.hrl").

-type items() :: beamline_tokens:items().
-type clause() :: beamline_adapter:clause().

%% An adapter's clause. `steps' are its expressions before the result.
-type mapping() :: #{
    number := pos_integer(),
    is_catch := boolean(),
    pattern := items(),
    guard := items(),
    steps := [items()],
    result := items()
}.

%% `own' are the adapter's variables, and `earlier' and `later' those of the client's function
%% before and after the expression.
-type facts() :: #{own := [atom()], earlier := [atom()], later := [atom()], atom() => term()}.

%% A client's clause, with the parts of its pattern that meet parts of the result.
-type fit() :: {mapping(), clause(), [{Result :: items(), Pattern :: items()}]}.

%% `Body' is the adapter's, with the arguments put in.
-spec merge(#group{}, #group{}, facts()) -> {ok, #group{}} | error.
merge(#group{open = Open, items = Items, close = Close} = Client, Body, Facts) ->
    try
        {_, [Of | Rest]} = until(['of'], Items),
        {Own, Handlers} = until(['catch', 'after'], Rest),
        {Subject, Mappings} = read_body(Body),
        Fits = order(find_fits(clauses(Own), Mappings, Facts), Mappings, Facts),
        {Plain, Caught} = lists:partition(fun({#{is_catch := Is}, _, _}) -> not Is end, Fits),
        IsTry = Caught =/= [],
        Leaked = [V || V <- beamline_tokens:variables(Own), is_in(later, V, Facts)],
        require(Plain =/= [] andalso (not IsTry orelse lists:all(is_in(earlier, Facts), Leaked))),
        %% A client's `try' would no longer protect the adapter's steps.
        require(Open#token.category =:= 'case' orelse lists:all(fun is_bare/1, Mappings)),
        Catch = [Close#token{category = 'catch', text = "catch"} || IsTry],
        Before = (beamline_tokens:first(Items))#token.before,
        {ok, Client#group{
            open = hd([Open#token{category = 'try', text = "try"} || IsTry] ++ [Open]),
            items =
                beamline_tokens:with_before(Before, Subject) ++ [Of | print(Plain, Facts)] ++
                    Catch ++ print(Caught, Facts) ++ Handlers
        }}
    catch
        throw:unsure -> error
    end.

%% For `Pattern = Body', whose value nothing uses. Gives the new pattern and the new call.
-spec match(items(), #group{}, facts()) -> {ok, items(), items()} | error.
match(Pattern, Body, Facts) ->
    try
        {Subject, Mappings} = read_body(Body),
        [Arrow, Nothing] = beamline_tokens:new("-> ok"),
        Clause = #{pattern => Pattern, guard => [], arrow => Arrow, body => [Nothing]},
        require(element(1, shape(Pattern)) =/= variable),
        [{Mapping, _, Pairs}] = order(find_fits([Clause], Mappings, Facts), Mappings, Facts),
        require(not lists:any(fun(#{is_catch := Is}) -> Is end, Mappings)),
        case rewrite({Mapping#{guard := keep_guard(Mapping, Pairs)}, Clause, Pairs}, Facts) of
            #{pattern := New, guard := [], body := [_]} -> {ok, New, Subject};
            _ -> error
        end
    catch
        throw:unsure -> error
    end.

%% A match has no guard, but a tuple pattern says what is_tuple/1 does.
-spec keep_guard(mapping(), [{items(), items()}]) -> items().
keep_guard(#{guard := Guard} = Mapping, Pairs) ->
    case {type_of(Mapping), [shape(Pattern) || {_, Pattern} <- Pairs]} of
        {tuple, [{tuple, _}]} -> [];
        _ -> Guard
    end.

-spec is_bare(mapping()) -> boolean().
is_bare(#{steps := Steps, is_catch := IsCatch}) -> Steps =:= [] andalso not IsCatch.

-spec require(boolean()) -> ok.
require(true) -> ok;
require(false) -> throw(unsure).

-spec is_in(atom(), atom(), facts()) -> boolean().
is_in(Key, Variable, Facts) -> lists:member(Variable, map_get(Key, Facts)).

-spec is_in(atom(), facts()) -> fun((atom()) -> boolean()).
is_in(Key, Facts) -> fun(Variable) -> is_in(Key, Variable, Facts) end.

-spec until([atom()], items()) -> {items(), items()}.
until(Categories, Items) ->
    lists:splitwith(fun(Item) -> not lists:member(element(2, Item), Categories) end, Items).

-spec clauses(items()) -> [clause()].
clauses(Items) ->
    case beamline_adapter:clauses(Items) of
        error -> throw(unsure);
        Clauses -> Clauses
    end.

-spec read_body(#group{}) -> {items(), [mapping()]}.
read_body(#group{open = ?IS(Kind), items = Items}) ->
    {Subject, Rest} = until(['of'], Items),
    require(Rest =/= [] andalso until([',', 'after'], Subject) =:= {Subject, []}),
    {Plain, Handlers} = until(['catch' || Kind =:= 'try'], tl(Rest)),
    require(element(2, until(['after'], Rest)) =:= []),
    Clauses =
        [{false, Clause} || Clause <- clauses(Plain)] ++
            [{true, Clause} || [_ | Some] <- [Handlers], Clause <- clauses(Some)],
    {Subject, [
        (maps:with([pattern, guard], Clause))#{
            number => Number,
            is_catch => IsCatch,
            steps => lists:droplast(Steps),
            result => lists:last(Steps)
        }
     || {Number, {IsCatch, #{body := Body} = Clause}} <- lists:enumerate(Clauses),
        Steps <- [beamline_tokens:split(Body, ',')]
    ]}.

-spec shape(items()) -> tuple().
shape([?VARIABLE(Name)]) ->
    {variable, Name};
shape([#token{category = Category, value = Value}]) when Category =/= string ->
    {literal, Value};
shape([?GROUP('{', Items)]) ->
    {tuple, beamline_tokens:split(Items, ',')};
shape([?GROUP('[', [])]) ->
    {literal, []};
shape([?GROUP('[', Items) = List]) ->
    case until([',', '|', '||'], Items) of
        {_, [?IS('||') | _]} -> {unknown};
        {Head, [?IS('|') | Tail]} -> {list, [Head, Tail]};
        {Head, Rest} ->
            Tail = lists:nthtail(min(length(Rest), 1), Rest),
            {list, [Head, [List#group{items = Tail}]]}
    end;
shape(_) ->
    {unknown}.

%% A part that is `unknown' might match anything.
-spec unify(items(), items()) -> [{items(), items()} | never | unknown].
unify(Result, Pattern) ->
    case {shape(Result), shape(Pattern)} of
        {{unknown}, {variable, _}} ->
            [{Result, Pattern}];
        {_, {variable, '_'}} ->
            [];
        {One, Other} when element(1, One) =:= variable; element(1, Other) =:= variable ->
            [{Result, Pattern}];
        {One, Other} when One =:= {unknown}; Other =:= {unknown} ->
            [unknown];
        {{literal, Same}, {literal, Same}} ->
            [];
        {{Kind, Parts}, {Kind, Others}} when Kind =/= literal, length(Parts) =:= length(Others) ->
            lists:append(lists:zipwith(fun unify/2, Parts, Others));
        _ ->
            [never]
    end.

-spec fits(clause(), [mapping()]) -> [fit()].
fits(#{pattern := Pattern} = Clause, Mappings) ->
    [
        {Mapping, Clause, Pairs}
     || #{result := Result} = Mapping <- Mappings,
        Pairs <- [unify(Result, Pattern)],
        not lists:member(never, Pairs),
        ok =:= require(not lists:member(unknown, Pairs))
    ].

%% A clause has to fit one result, not counting those that earlier clauses have taken whole. A last
%% `_' can also stay as it is.
-spec find_fits([clause()], [mapping()], facts()) -> [fit()].
find_fits([], _, _) ->
    [];
find_fits([#{pattern := Pattern, guard := Guard, body := Body} = Clause | Rest], Left, Facts) ->
    IsRest =
        case shape(Pattern) of
            {variable, Name} ->
                Rest =:= [] andalso Guard =:= [] andalso not is_in(earlier, Name, Facts) andalso
                    not is_in(later, Name, Facts) andalso
                    not lists:member(Name, beamline_tokens:variables(Body));
            _ ->
                false
        end,
    case fits(Clause, Left) of
        [{#{guard := [_ | _]}, _, _}] when IsRest ->
            [rest(Clause, Left)];
        [{Mapping, _, _} = Fit] ->
            [Fit | find_fits(Rest, Left -- [Mapping || is_whole(Fit, Facts)], Facts)];
        _ when IsRest ->
            [rest(Clause, Left)];
        _ ->
            throw(unsure)
    end.

-spec rest(clause(), [mapping()]) -> fit().
rest(#{pattern := Pattern} = Clause, Left) ->
    require(lists:all(fun is_bare/1, Left)),
    Mapping = #{is_catch => false, pattern => Pattern, guard => [], steps => [], result => []},
    {Mapping#{number => 1000}, Clause, []}.

%% Whether it takes every value of its mapping.
-spec is_whole(fit(), facts()) -> boolean().
is_whole({_, #{guard := Guard} = Clause, Pairs}, Facts) ->
    Guard =:= [] andalso lists:all(fun({_, Part}) -> is_new(Part, Clause, Facts) end, Pairs).

-spec is_new(items(), clause(), facts()) -> boolean().
is_new([?VARIABLE(Name)], #{pattern := Pattern}, Facts) ->
    not is_in(earlier, Name, Facts) andalso
        not lists:member(Name, beamline_tokens:variables(Pattern) -- [Name]);
is_new(_, _, _) ->
    false.

%% Where a value could match two mappings, the earlier has to come first and take all of its own.
-spec order([fit()], [mapping()], facts()) -> [fit()].
order(Fits, Mappings, Facts) ->
    Overlaps = [
        Earlier
     || {#{number := Number} = Used, _, _} <- Fits,
        lists:member(Used, Mappings),
        #{number := Other} = Earlier <- Mappings,
        Other < Number,
        not are_apart(Earlier, Used)
    ],
    Whole = [Mapping || {Mapping, _, _} = Fit <- Fits, is_whole(Fit, Facts)],
    %% Steps run even for a result that the client then crashes on.
    Stepped = [Mapping || #{steps := [_ | _]} = Mapping <- Mappings],
    require(lists:usort(Overlaps ++ Stepped) -- Whole =:= []),
    Key = fun({#{number := Number}, _, _}) -> [Number || Overlaps =/= []] end,
    [Fit || {_, Fit} <- lists:keysort(1, [{Key(Fit), Fit} || Fit <- Fits])].

-spec are_apart(mapping(), mapping()) -> boolean().
are_apart(#{pattern := One, is_catch := Is} = Earlier, #{pattern := Other} = Later) ->
    Types = lists:usort([type_of(Earlier), type_of(Later)]) -- [unknown],
    Is =/= map_get(is_catch, Later) orelse length(Types) =:= 2 orelse
        lists:member(never, unify(One, Other)).

-spec type_of(mapping()) -> atom().
type_of(#{pattern := [?VARIABLE(Name)], guard := [_, ?ATOM(Test), ?GROUP(_, [?VARIABLE(Name)])]}) ->
    Types = #{is_tuple => tuple, is_list => list, is_atom => atom, is_pid => pid, is_map => map},
    maps:get(Test, Types, unknown);
type_of(#{pattern := Pattern}) ->
    case shape(Pattern) of
        {literal, []} -> list;
        {literal, Atom} when is_atom(Atom) -> atom;
        {Kind, _} when Kind =:= tuple; Kind =:= list -> Kind;
        _ -> unknown
    end.

-spec print([fit()], facts()) -> items().
print(Fits, Facts) ->
    Clauses = [
        Pattern ++ Guard ++ [Arrow | Body]
     || #{pattern := Pattern, guard := Guard, arrow := Arrow, body := Body} <- [
            rewrite(Fit, Facts)
         || Fit <- Fits
        ]
    ],
    lists:append(lists:join(beamline_tokens:new(";"), Clauses)).

-spec rewrite(fit(), facts()) -> clause().
rewrite({#{result := []}, Clause, _}, _) ->
    Clause;
rewrite({#{pattern := New, guard := Guard, steps := Steps} = Mapping, Clause, Pairs}, Facts) ->
    #{pattern := Old, body := Body} = Clause,
    {Given, Matches} = lists:foldl(
        fun(Pair, Acc) -> place(Pair, Acc, {Mapping, Clause}, Facts) end, {#{}, []}, Pairs
    ),
    Uses = beamline_tokens:variables(lists:append([New, Guard | Steps ++ Matches])),
    IsUsed = fun(Name) -> lists:member(Name, Uses -- [Name]) end,
    Unused = maps:from_list([
        {Name, beamline_tokens:new([$_ | [atom_to_list(Name) || is_in_steps(Name, Steps)]])}
     || Name <- Uses, is_in(own, Name, Facts), not IsUsed(Name)
    ]),
    IsName = fun(Name, Part) ->
        case Part of
            [#token{category = var, text = [First | _]}] -> First =/= $_ orelse not IsUsed(Name);
            _ -> not IsUsed(Name)
        end
    end,
    Names = maps:merge(Unused, maps:filter(IsName, Given)),
    Aliases = maps:map(
        fun(Name, Part) -> Part ++ beamline_tokens:new([" = ", atom_to_list(Name)]) end,
        maps:without(maps:keys(maps:filter(IsName, Given)), Given)
    ),
    Put = fun(Items) -> beamline_tokens:substitute(Items, Names) end,
    Gap = gap(beamline_tokens:first(Old), beamline_tokens:first(Body)),
    Leading = beamline_inline:joined([Put(Step) || Step <- Steps ++ lists:reverse(Matches)], Gap),
    Clause#{
        pattern := beamline_tokens:with_before(
            (beamline_tokens:first(Old))#token.before,
            beamline_tokens:substitute(New, maps:merge(Names, Aliases))
        ),
        guard := join_guards(Put(Guard), map_get(guard, Clause)),
        body :=
            case Leading of
                [] ->
                    Body;
                _ ->
                    Own = (beamline_tokens:first(Body))#token.before,
                    Kept = [Own || lists:member($%, Own)],
                    beamline_tokens:with_before(Gap, Leading) ++ beamline_tokens:new(",") ++
                        beamline_tokens:with_before(hd(Kept ++ [Gap]), Body)
            end
    }.

-spec is_in_steps(atom(), [items()]) -> boolean().
is_in_steps(Name, Steps) -> lists:member(Name, beamline_tokens:variables(lists:append(Steps))).

%% A part of the client's pattern goes into the new pattern, names a step's variable, or is bound in
%% the body.
-spec place({items(), items()}, Acc, {mapping(), clause()}, facts()) -> Acc when
    Acc :: {#{atom() => items()}, [items()]}.
place({Result, Part}, {Given, Matches}, {#{pattern := New, steps := Steps}, Clause}, Facts) ->
    #{guard := Guard, body := Body} = Clause,
    Own = [
        Name
     || [?VARIABLE(Name)] <- [Result], is_in(own, Name, Facts), not is_map_key(Name, Given)
    ],
    IsPlain = [] =:= [Token || ?IS('<<') = Token <- beamline_tokens:flatten(New)],
    IsInPattern = Own =/= [] andalso Own -- beamline_tokens:variables(New) =:= [],
    Variables = beamline_tokens:variables(Part),
    require(
        (IsInPattern andalso IsPlain) orelse
            (is_new(Part, Clause, Facts) andalso
                Variables -- beamline_tokens:variables(Guard) =:= Variables)
    ),
    IsNeeded =
        lists:any(is_in(later, Facts), Variables) orelse shape(Result) =:= {unknown} orelse
            Variables -- beamline_tokens:variables(Body) =/= Variables,
    case Own of
        [Name] when IsInPattern -> {Given#{Name => Part}, Matches};
        _ when not IsNeeded -> {Given, Matches};
        [Name] when hd((hd(Part))#token.text) =/= $_, Steps =/= [] ->
            {Given#{Name => Part}, Matches};
        _ ->
            Match = Part ++ beamline_tokens:new(" =") ++ beamline_tokens:with_before(" ", Result),
            {Given, [Match | Matches]}
    end.

%% What goes before each expression: a line break, if the clause or its body starts a line.
-spec gap(beamline_tokens:token(), beamline_tokens:token()) -> string().
gap(#token{before = OfHead, indent = Outer}, #token{before = OfBody, indent = Inner}) ->
    Break = [$\r || lists:member($\r, OfHead ++ OfBody)] ++ "\n",
    case {lists:member($\n, OfHead), lists:member($\n, OfBody)} of
        {_, true} -> Break ++ Inner;
        {true, false} -> Break ++ Outer ++ "    ";
        {false, false} -> " "
    end.

-spec join_guards(items(), items()) -> items().
join_guards([], Guard) ->
    Guard;
join_guards(Guard, []) ->
    beamline_tokens:with_before(" ", Guard);
join_guards(Guard, [_When | Other]) ->
    require(element(2, until([';'], Guard ++ Other)) =:= []),
    beamline_tokens:with_before(" ", Guard) ++ beamline_tokens:new(",") ++ Other.
