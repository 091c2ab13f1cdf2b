%% Reads an adapter module, and refuses one that breaks the convention.
-module(beamline_adapter).
-export([read/1, clauses/1]).
-export_type([adapter/0, rule/0, clause/0, use/0]).

-include("beamline_tokens.hrl").

-type adapter() :: #{old := module(), rules := #{{atom(), arity()} => rule()}}.

%% `uses' is what the body does, in order. `rename' is the call that only has another name.
-type rule() :: #{
    parameters := [atom()],
    body := beamline_tokens:items(),
    uses := [use()],
    rename := beamline_tokens:items()
}.

%% A variable that is always read at that point, one that may be read later or never, or a call.
-type use() :: {now, atom()} | {later, atom()} | effect.

-type clause() :: #{
    pattern := beamline_tokens:items(),
    guard := beamline_tokens:items(),
    arrow := beamline_tokens:token(),
    body := beamline_tokens:items()
}.

-define(ONE_EXPRESSION, "its body must be one call, operator expression, case or try ... of").

-spec read(string()) -> {ok, adapter()} | {error, non_neg_integer(), io_lib:chars()}.
read(Source) ->
    try
        {ok, read_forms(checked(beamline_tokens:scan(Source)))}
    catch
        throw:{refuse, Line, Rule} -> {error, Line, Rule}
    end.

-spec checked({ok, Value} | {error, non_neg_integer(), io_lib:chars()}) -> Value.
checked({ok, Value}) -> Value;
checked({error, Line, Cause}) -> throw({refuse, Line, Cause}).

-spec read_forms([[beamline_tokens:token()]]) -> adapter().
read_forms(Forms) ->
    Functions = [
        {checked(beamline_tokens:parse(Form)), Form}
     || [?IS(First) | _] = Form <- Forms, First =/= '-', First =/= eof
    ],
    IsName = fun({Tree, _}) -> element(3, Tree) =:= old_api_module_name end,
    case lists:partition(IsName, Functions) of
        {[{{function, _, _, 0, [{clause, _, [], [], [{atom, _, Old}]}]}, _}], Others} ->
            Names = [{Name, Arity} || {{function, _, Name, Arity, _}, _} <- Others],
            Rules = [read_function(Tree, Form, {Old, Names}) || {Tree, Form} <- Others],
            #{old => Old, rules => maps:from_list(lists:zip(Names, Rules))};
        {Found, _} ->
            Line = hd([element(2, Tree) || {Tree, _} <- Found] ++ [1]),
            throw({refuse, Line, "old_api_module_name/0 must return the old module, as an atom"})
    end.

-spec read_function(tuple(), [beamline_tokens:token()], {module(), list()}) -> rule().
read_function({function, Line, Name, Arity, [Clause | More]}, Form, Own) ->
    {clause, _, Patterns, Guards, [Body | Later]} = Clause,
    Parameters = [Variable || {var, _, Variable} <- Patterns],
    Named = [Variable || Variable <- Parameters, Variable =/= '_'],
    AreDifferent = length(Parameters) =:= Arity andalso Named -- lists:usort(Named) =:= [],
    Faults = lists:append([
        [{element(2, Second), "it must have one clause"} || Second <- More],
        [{Line, "its head must have no guard"} || Guards =/= []],
        [{Line, "its parameters must be different variables"} || not AreDifferent],
        [{element(2, Second), ?ONE_EXPRESSION} || Second <- Later],
        [
            {Where, "its body can use no macro and no record, which a client would lack"}
         || #token{category = '?', line = Where} <- Form
        ],
        find_faults(Body, Own)
    ]),
    case Faults of
        [] -> ok;
        [{At, Rule} | _] -> throw({refuse, At, io_lib:format("~tw/~w: ~ts", [Name, Arity, Rule])})
    end,
    {ok, [_, _, _ | Rest]} = beamline_tokens:nest(Form),
    Items = lists:droplast(Rest),
    #{
        parameters => Parameters,
        body => Items,
        uses => uses(Body),
        rename => [Token || is_rename(Body, Parameters), Token <- lists:droplast(Items)]
    }.

-spec is_rename(tuple(), [atom()]) -> boolean().
is_rename({call, _, {remote, _, {atom, _, _}, {atom, _, _}}, Arguments}, Parameters) ->
    length(Arguments) =:= length(Parameters) andalso
        [Name || {var, _, Name} <- Arguments] =:= Parameters;
is_rename(_, _) ->
    false.

-spec find_faults(tuple(), {module(), list()}) -> [{term(), string()}].
find_faults(Body, Own) ->
    Clauses =
        case Body of
            {'case', _, _, Some} -> Some;
            {'try', _, _, [_ | _] = Some, _, _} -> Some;
            _ when element(1, Body) =:= call; element(1, Body) =:= op -> [];
            _ -> error
        end,
    case Clauses of
        error ->
            [{element(2, Body), ?ONE_EXPRESSION}];
        _ ->
            Results = [lists:last(Steps) || {clause, _, _, _, Steps} <- Clauses],
            [
                {element(2, Result), "each clause must end in literals, variables, tuples or lists"}
             || Result <- Results, not is_pattern(Result)
            ] ++ [Fault || Node <- subtrees(Body), Fault <- find_fault(Node, Own)]
    end.

-spec find_fault(tuple(), {module(), list()}) -> [{term(), string()}].
find_fault({call, Line, {remote, _, {atom, _, Old}, {atom, _, Name}}, Arguments}, {Old, Names}) ->
    IsOld = lists:member({Name, length(Arguments)}, Names),
    [{Line, "it must not call a function that it replaces"} || IsOld];
find_fault({call, Line, {atom, _, Name}, Arguments}, {_, Names}) ->
    Arity = length(Arguments),
    IsOwn = lists:member({Name, Arity}, Names) orelse not erl_internal:bif(Name, Arity),
    [{Line, "it must not call a local function, which a client would lack"} || IsOwn];
find_fault({'fun', Line, {function, _, _}}, _) ->
    [{Line, "it must not name a local function, which a client would lack"}];
find_fault(Node, _) when element(1, Node) =:= record; element(1, Node) =:= record_field ->
    [{element(2, Node), "its body can use no macro and no record, which a client would lack"}];
find_fault(_, _) ->
    [].

-spec subtrees(term()) -> [tuple()].
subtrees(Node) when is_tuple(Node) -> [Node | subtrees(tuple_to_list(Node))];
subtrees(Nodes) when is_list(Nodes) -> lists:flatmap(fun subtrees/1, Nodes);
subtrees(_) -> [].

-spec is_pattern(tuple()) -> boolean().
is_pattern({tuple, _, Elements}) -> lists:all(fun is_pattern/1, Elements);
is_pattern({cons, _, Head, Tail}) -> is_pattern(Head) andalso is_pattern(Tail);
is_pattern({op, _, '-', Number}) -> is_literal(Number);
is_pattern({bin, _, Parts}) -> lists:all(fun(Part) -> is_literal(element(3, Part)) end, Parts);
is_pattern(Node) -> element(1, Node) =:= var orelse is_literal(Node).

-spec is_literal(tuple()) -> boolean().
is_literal(Node) -> lists:member(element(1, Node), [atom, integer, float, char, string, nil]).

-spec uses(term()) -> [use()].
uses(Nodes) when is_list(Nodes) -> lists:flatmap(fun uses/1, Nodes);
uses({var, _, Name}) -> [{now, Name}];
uses({call, _, {remote, _, Module, Name}, Arguments}) ->
    uses([Module, Name | Arguments]) ++ [effect];
uses({call, _, Function, Arguments}) -> uses([Function | Arguments]) ++ [effect];
uses({op, _, Sign, Left, Right}) when Sign =:= 'andalso'; Sign =:= 'orelse' ->
    uses(Left) ++ later(Right);
uses({op, _, _, Left, Right}) -> uses([Left, Right]) ++ [effect];
uses({op, _, _, Operand}) -> uses(Operand) ++ [effect];
uses({tuple, _, Elements}) -> uses(Elements);
uses({cons, _, Head, Tail}) -> uses([Head, Tail]);
uses({'case', _, Subject, Clauses}) -> uses(Subject) ++ later(Clauses);
uses({'fun', _, _} = Fun) -> tl(later(Fun));
uses(Node) -> [Use || not is_literal(Node), Use <- later(Node)].

-spec later(term()) -> [use()].
later(Node) -> [effect | [{later, Name} || {var, _, Name} <- subtrees(Node)]].

%% Those that stand between `of' and `end', or `error' if a macro hides their parts.
-spec clauses(beamline_tokens:items()) -> [clause()] | error.
clauses([]) ->
    [];
clauses(Items) ->
    Until = fun(Category, Some) ->
        lists:splitwith(fun(Item) -> element(2, Item) =/= Category end, Some)
    end,
    case Until('->', Items) of
        {[_ | _] = Head, [Arrow | After]} ->
            {Pattern, Guard} = Until('when', Head),
            {Body, Rest} = Until(';', After),
            case {clauses(lists:nthtail(min(length(Rest), 1), Rest)), Until(';', Pattern)} of
                {Others, {_, []}} when Others =/= error ->
                    [#{pattern => Pattern, guard => Guard, arrow => Arrow, body => Body} | Others];
                _ ->
                    error
            end;
        _ ->
            error
    end.
