%% Finds the calls of the old API in one form, and replaces them.
-module(beamline_calls).
-export([migrate/2]).

-include("beamline_tokens.hrl").

-type items() :: beamline_tokens:items().

%% It also has the adapter's `old' and `rules', and the functions that are `imported'.
-type scope() :: beamline_inline:scope().

%% `head' is what names the function, and `arguments' the group that holds those.
-type call() :: #{rule := beamline_adapter:rule(), head := items(), arguments := #group{}}.

-spec migrate(items(), scope()) -> items().
migrate([?IS('-') = Dash, ?ATOM(Kind) = Name, #group{items = Items} = Group | Dot], Scope) ->
    case {Kind, lists:splitwith(fun(Item) -> element(2, Item) =/= ',' end, Items)} of
        {_, {Head, [Comma | Body]}} when Kind =:= define; Kind =:= record ->
            Inner = Scope#{is_repeated := true, is_macro := Kind =:= define},
            {New, _} = expression(Body, ',', Inner),
            [Dash, Name, Group#group{items = Head ++ [Comma | New]} | Dot];
        _ ->
            [Dash, Name, Group | Dot]
    end;
migrate([?IS('-') | _] = Items, _) ->
    Items;
migrate(Items, Scope) ->
    function_clauses(Items, Scope).

%% Each has variables of its own.
-spec function_clauses(items(), scope()) -> items().
function_clauses([], _) ->
    [];
function_clauses(Items, #{taken := Taken} = Scope) ->
    {Head, After} = lists:splitwith(fun(Item) -> element(2, Item) =/= '->' end, Items),
    {Body, Rest} = lists:splitwith(fun(Item) -> element(2, Item) =/= ';' end, After),
    Own = Scope#{
        taken := beamline_tokens:variables(Head ++ Body) ++ Taken,
        tokens := beamline_tokens:flatten(Head ++ Body)
    },
    Head ++ element(1, block(Body, function, head, Own)) ++ function_clauses(Rest, Scope).

%% Only in a body can a match be put before an expression.
-spec block(items(), atom(), head | body, scope()) -> {items(), scope()}.
block(Items, Kind, Mode, Scope) ->
    {Part, Rest} = take_part(Items, Kind, []),
    IsDiscarded = Rest =/= [] andalso element(2, hd(Rest)) =:= ',',
    {New, Next} =
        case Mode of
            body when not map_get(is_repeated, Scope) -> statement(Part, IsDiscarded, Scope);
            _ -> expression(Part, ',', Scope)
        end,
    case Rest of
        [] ->
            {New, Next};
        [?IS(Category) = Separator | More] ->
            {Others, Last} = block(More, Kind, mode_after(Category, Kind, Mode), Next),
            {New ++ [Separator | Others], Last}
    end.

-spec take_part(items(), atom(), items()) -> {items(), items()}.
take_part([?IS('catch') | _] = Rest, 'try', [Last | _] = Part) when element(2, Last) =/= '=' ->
    {lists:reverse(Part), Rest};
take_part([Item | More] = Rest, Kind, Part) ->
    case lists:member(element(2, Item), [',', ';', '->', 'when', 'of', 'after', 'else', dot]) of
        true -> {lists:reverse(Part), Rest};
        false -> take_part(More, Kind, [Item | Part])
    end;
take_part([], _, Part) ->
    {lists:reverse(Part), []}.

-spec mode_after(atom(), atom(), head | body) -> head | body.
mode_after(',', _, Mode) -> Mode;
mode_after('->', _, _) -> body;
mode_after('after', 'try', _) -> body;
mode_after(_, _, _) -> head.

-spec statement(items(), boolean(), scope()) -> {items(), scope()}.
statement([], _, Scope) ->
    {[], Scope};
statement(Items, IsDiscarded, Scope) ->
    IsValue = fun(Item) -> element(2, Item) =/= '=' end,
    {Value, Pattern} = lists:splitwith(IsValue, lists:reverse(Items)),
    IsPlain = [] =:= [Token || ?IS(Is) = Token <- Pattern, Is =:= 'catch' orelse Is =:= '!'],
    case IsPlain andalso replace(lists:reverse(Value), ',', Scope) of
        {Matches, New, [], Next} ->
            #token{before = Before, indent = Indent} = First = beamline_tokens:first(Items),
            Whole = simplify(lists:reverse(Pattern), New, {IsDiscarded, Items}, Next),
            Gap =
                case lists:member($\n, Before) of
                    true -> map_get(line_break, Scope) ++ Indent;
                    false -> " "
                end,
            Joined = beamline_inline:joined(Matches ++ [Whole], Gap),
            Own = [(beamline_tokens:first(Whole))#token.before || Pattern =:= []],
            {beamline_tokens:with_before(hd(Own ++ [First#token.before]), Joined), Next};
        _ ->
            expression(Items, ',', Scope)
    end.

%% A match on the old result becomes one on the new.
-spec simplify(items(), items(), {boolean(), items()}, scope()) -> items().
simplify([Pattern, Sign], [?GROUP('case', _) = Body], {true, Items}, Scope) when
    Body#group.open#token.place =:= 0
->
    Facts = facts(Items, Body, Scope),
    case beamline_clauses:match([Pattern], Body, Facts) of
        {ok, New, Call} ->
            New ++ [Sign | beamline_tokens:with_before(Body#group.open#token.before, Call)];
        error ->
            [Pattern, Sign, Body]
    end;
simplify(Pattern, New, _, _) ->
    Pattern ++ New.

%% `Last' is the category of the token before it.
-spec expression(items(), atom(), scope()) -> {items(), scope()}.
expression([], _, Scope) ->
    {[], Scope};
expression([Item | More] = Items, Last, Scope) ->
    case replace(Items, Last, Scope) of
        {Matches, New, Rest, Next} ->
            Whole = beamline_inline:enclose(Matches, New),
            After = hd([(beamline_tokens:first(Rest))#token.category || Rest =/= []] ++ [',']),
            {Others, Final} = expression(Rest, ')', Next),
            {beamline_tokens:fit(Whole, Last, After) ++ Others, Final};
        none ->
            {New, Next} = inside(Item, Last, Scope),
            {Others, Final} = expression(More, category(Item, Last), Next),
            {[New | Others], Final}
    end.

-spec category(beamline_tokens:item(), atom()) -> atom().
category(#token{}, '?') -> macro;
category(?IS(Category), _) -> Category;
category(_, _) -> ')'.

-spec inside(beamline_tokens:item(), atom(), scope()) -> {beamline_tokens:item(), scope()}.
inside(#group{open = ?IS(Kind), items = Items, close = Close} = Group, Last, Scope) ->
    {New, Next} =
        case Close of
            ?IS('end') when Kind =:= 'begin'; Kind =:= 'try' -> block(Items, Kind, body, Scope);
            ?IS('end') -> block(Items, Kind, head, Scope);
            _ when Last =:= macro -> expression(Items, ',', Scope#{is_repeated := true});
            _ -> expression(Items, ',', Scope)
        end,
    {Group#group{items = New}, Next#{is_repeated := map_get(is_repeated, Scope)}};
inside(Token, _, Scope) ->
    {Token, Scope}.

%% Replaces what the items start with. Gives the matches that go first, the new expression, and the
%% items after it.
-spec replace(items(), atom(), scope()) -> {[items()], items(), items(), scope()} | none.
replace(_, Last, _) when Last =:= ':'; Last =:= '?'; Last =:= '#'; Last =:= '.'; Last =:= 'fun' ->
    none;
replace(
    [?IS('fun') = Fun, ?ATOM(Old) = First, ?IS(':'), ?ATOM(Name), Slash, Arity | Rest],
    _,
    #{old := Old, rules := Rules} = Scope
) when is_map_key({Name, Arity#token.value}, Rules) ->
    case map_get({Name, Arity#token.value}, Rules) of
        #{rename := []} = Rule ->
            {New, Next} = beamline_inline:as_fun(Rule, Fun, Scope),
            {[], beamline_tokens:with_before(Fun#token.before, New), Rest, Next};
        #{rename := Head} ->
            New = [Fun | beamline_tokens:with_before(First#token.before, Head)] ++ [Slash, Arity],
            {[], New, Rest, Scope}
    end;
replace([?GROUP(Kind, Items) = Group | Rest], _, #{is_repeated := false} = Scope) when
    Kind =:= 'case'; Kind =:= 'try'
->
    case find_call(Items, Scope) of
        {Call, [?IS('of') | _] = Clauses} -> replace_subject(Group, Call, Clauses, Rest, Scope);
        _ -> none
    end;
replace(Items, _, Scope) ->
    case find_call(Items, Scope) of
        {Call, Rest} ->
            {Matches, New, Next} = inline(Call, Scope),
            {Matches, New, Rest, Next};
        none ->
            none
    end.

-spec find_call(items(), scope()) -> {call(), items()} | none.
find_call([?ATOM(Old), ?IS(':'), ?ATOM(Name), ?GROUP('(', _) | _] = Items, #{old := Old} = Scope) ->
    {Head, [Arguments | Rest]} = lists:split(3, Items),
    find_rule(Name, Head, Arguments, Rest, Scope);
find_call([?ATOM(erlang), ?IS(':'), ?ATOM(apply), #group{} | _] = Items, Scope) ->
    find_applied(lists:split(3, Items), Scope);
find_call([?ATOM(Name) = Head, ?GROUP('(', Given) = Arguments | Rest], Scope) ->
    #{imported := Imported, defined := Defined} = Scope,
    case lists:member({Name, length(beamline_tokens:split(Given, ','))}, Imported) of
        true -> find_rule(Name, [Head], Arguments, Rest, Scope);
        false when Name =:= apply ->
            case lists:member(apply, Defined) of
                true -> none;
                false -> find_applied({[Head], [Arguments | Rest]}, Scope)
            end;
        false -> none
    end;
find_call(_, _) ->
    none.

-spec find_applied({items(), items()}, scope()) -> {call(), items()} | none.
find_applied({Head, [#group{items = Given} = Outer | Rest]}, #{old := Old} = Scope) ->
    case beamline_tokens:split(Given, ',') of
        [[?ATOM(Old)], [?ATOM(Name)], [?GROUP('[', Items) = List]] ->
            Hidden = lists:droplast(Given) ++ [List#group.open, List#group.close],
            case [Token || ?IS(Is) = Token <- Items, Is =:= '|' orelse Is =:= '||'] of
                [] -> find_rule(Name, Head ++ Hidden, Outer#group{items = Items}, Rest, Scope);
                _ -> none
            end;
        _ ->
            none
    end.

-spec find_rule(atom(), items(), #group{}, items(), scope()) -> {call(), items()} | none.
find_rule(Name, Head, #group{items = Items} = Arguments, Rest, #{rules := Rules}) ->
    case maps:find({Name, length(beamline_tokens:split(Items, ','))}, Rules) of
        {ok, Rule} -> {#{rule => Rule, head => Head, arguments => Arguments}, Rest};
        error -> none
    end.

-spec inline(call(), scope()) -> {[items()], items(), scope()}.
inline(#{rule := Rule, head := [Site | Head], arguments := Arguments}, Scope) ->
    {Given, Next} = inside(Arguments, ',', Scope),
    #group{open = Open, items = Items, close = Close} = Given,
    case Rule of
        #{rename := []} ->
            Parts = beamline_tokens:split(Items, ','),
            Commas = [Token || ?IS(',') = Token <- Items],
            Firsts = lists:map(fun beamline_tokens:first/1, Parts),
            Dropped = [Open, Close | Head ++ Commas ++ Firsts],
            {Matches, New, Last} = beamline_inline:call(Rule, Parts, Site, Next),
            {Matches, keep_comments(Dropped, Site, New, Scope), Last};
        #{rename := Name} ->
            {[], keep_comments(Head, Site, Name ++ [Given], Scope), Next}
    end.

%% Those that stood within the call go in front of it.
-spec keep_comments([#token{}], #token{}, items(), scope()) -> items().
keep_comments(Dropped, #token{before = Own, indent = Indent}, New, #{line_break := Break}) ->
    Comments = [
        string:trim(Before) ++ Break ++ Indent
     || #token{before = Before} <- lists:keysort(#token.place, Dropped), lists:member($%, Before)
    ],
    beamline_tokens:with_before(lists:append([Own | Comments]), New).

-spec replace_subject(#group{}, call(), items(), items(), scope()) ->
    {[items()], items(), items(), scope()}.
replace_subject(#group{open = ?IS(Kind) = Open} = Group, Call, Clauses, Rest, Scope) ->
    {Matches, Subject, Next} = inline(Call, Scope),
    {Migrated, Last} = block(Clauses, Kind, head, Next),
    Client = Group#group{items = Subject ++ Migrated},
    Before = (beamline_tokens:first(Subject))#token.before,
    {First, New, Final} =
        case Subject of
            [#group{open = ?IS(Own)} = Body] when Own =:= 'case'; Own =:= 'try' ->
                case beamline_clauses:merge(Client, Body, facts([Group], Body, Next)) of
                    {ok, Merged} ->
                        {Matches, Merged, Last};
                    error ->
                        {Name, Named} = beamline_inline:fresh('Result', Last),
                        Match = Name ++ beamline_tokens:new(" =") ++ with_space(Subject),
                        Items = beamline_tokens:with_before(Before, Name) ++ Migrated,
                        {Matches ++ [Match], Group#group{items = Items}, Named}
                end;
            _ ->
                {Matches, Client, Last}
        end,
    %% What a `try' protected stays inside it.
    case Open of
        ?IS('try') ->
            Protected = beamline_inline:joined(First ++ [New#group.items], " "),
            {[], [New#group{items = beamline_tokens:with_before(Before, Protected)}], Rest, Final};
        _ ->
            {First, [New], Rest, Final}
    end.

-spec with_space(items()) -> items().
with_space(Items) -> beamline_tokens:with_before(" ", Items).

-spec facts(items(), #group{}, scope()) -> map().
facts(Items, #group{items = Body}, #{tokens := Tokens, locals := Locals}) ->
    Places = [Place || #token{place = Place} <- beamline_tokens:flatten(Items)],
    {From, To} = {lists:min(Places), lists:max(Places)},
    Subject = lists:takewhile(fun(Item) -> element(2, Item) =/= 'of' end, Body),
    Named = [{Place, Name} || #token{category = var, value = Name, place = Place} <- Tokens],
    #{
        own => Locals,
        earlier =>
            [Name || {Place, Name} <- Named, Place < From, Name =/= '_'] ++
                beamline_tokens:variables(Subject),
        later => [Name || {Place, Name} <- Named, Place > To, Name =/= '_']
    }.
