%% What still may reach the old API, once a form has been migrated.
-module(beamline_leftovers).
-export([find/2, entries/1]).

-include("beamline_tokens.hrl").

-type note() :: {Line :: non_neg_integer(), io_lib:chars()}.

%% `aliases' are the macros that stand for the old module.
-spec find([beamline_tokens:token()], map()) -> [note()].
find([?IS('-'), ?ATOM(Kind) | Tokens], Facts) when
    Kind =:= spec; Kind =:= type; Kind =:= opaque; Kind =:= callback; Kind =:= record
->
    walk(Tokens, Facts#{is_type => true});
find([?IS('-'), ?ATOM(import), _, ?ATOM(Old) = Token | Rest], #{old := Old} = Facts) ->
    [
        note(Token, "~tw:~tw/~w is still imported", [Old, Name, Arity])
     || {Name, Arity} <- entries(Rest),
        is_map_key({Name, Arity}, map_get(rules, Facts)) orelse not map_get(keeps_module, Facts)
    ];
find(Tokens, Facts) ->
    walk(Tokens, Facts#{is_type => false}).

%% The functions in a list such as that of -import.
-spec entries([beamline_tokens:token()]) -> [{atom(), term()}].
entries([?ATOM(Name), ?IS('/'), #token{value = Arity} | Rest]) -> [{Name, Arity} | entries(Rest)];
entries([_ | Rest]) -> entries(Rest);
entries([]) -> [].

-spec note(beamline_tokens:token(), string(), list()) -> note().
note(#token{line = Line}, Format, Values) -> {Line, io_lib:format(Format, Values)}.

-spec walk([beamline_tokens:token()], map()) -> [note()].
walk([?IS('?') = Token, #token{value = Macro}, ?IS(':') | Rest], Facts) ->
    #{old := Old, aliases := Aliases} = Facts,
    [
        note(Token, "the macro ?~ts builds a call of ~tw", [Macro, Old])
     || lists:member(Macro, Aliases)
    ] ++ walk(Rest, Facts);
walk([?ATOM(Old) = Token, ?IS(':') | Rest], #{old := Old} = Facts) ->
    judge_named(Token, Rest, Facts) ++ walk(Rest, Facts);
walk([?IS(Category) = Token, ?IS(':'), ?ATOM(Name) | Rest], Facts) when
    Category =:= var; Category =:= ')'
->
    Arity = count_arguments(Rest),
    [
        note(Token, "the module of this call of ~tw/~w is computed", [Name, Arity])
     || is_map_key({Name, Arity}, map_get(rules, Facts))
    ] ++ walk(Rest, Facts);
walk([?ATOM(Old) = Token, ?IS(','), ?ATOM(Name), ?IS(',') | Rest], #{old := Old} = Facts) ->
    [
        note(Token, "~tw:~tw is named as data", [Old, Name])
     || lists:keymember(Name, 1, maps:keys(map_get(rules, Facts)))
    ] ++ walk(Rest, Facts);
walk([?ATOM(apply), ?IS('('), ?ATOM(Old) = Token | Rest], #{old := Old} = Facts) ->
    [note(Token, "this applies ~tw to a function or a list that is computed", [Old])] ++
        walk(Rest, Facts);
walk([_ | Rest], Facts) ->
    walk(Rest, Facts);
walk([], _) ->
    [].

%% An adapter whose new functions are in the old module leaves the rest of that on purpose.
-spec judge_named(beamline_tokens:token(), [beamline_tokens:token()], map()) -> [note()].
judge_named(Token, [?ATOM(Name) | Rest], #{old := Old, rules := Rules} = Facts) ->
    #{is_type := IsType} = Facts,
    Arity = count_arguments(Rest),
    Cause =
        case is_map_key({Name, Arity}, Rules) of
            true -> "stands where macros hide what the code is";
            false when IsType -> "is a type, which no adapter changes";
            false -> "is not in the adapter"
        end,
    [
        note(Token, "~tw:~tw/~w ~ts", [Old, Name, Arity, Cause])
     || is_map_key({Name, Arity}, Rules) orelse not map_get(keeps_module, Facts)
    ];
judge_named(Token, _, #{old := Old}) ->
    [note(Token, "the function of this call of ~tw is computed", [Old])].

-spec count_arguments([beamline_tokens:token()]) -> term().
count_arguments([?IS('/'), #token{value = Arity} | _]) ->
    Arity;
count_arguments([?IS('(') | _] = Tokens) ->
    case beamline_tokens:nest(take_brackets(Tokens, 0)) of
        {ok, [#group{items = Items}]} -> length(beamline_tokens:split(Items, ','));
        _ -> unknown
    end;
count_arguments(_) ->
    unknown.

-spec take_brackets([beamline_tokens:token()], non_neg_integer()) -> [beamline_tokens:token()].
take_brackets([?IS(')') = Token | _], 1) -> [Token];
take_brackets([?IS(')') = Token | Rest], Depth) -> [Token | take_brackets(Rest, Depth - 1)];
take_brackets([?IS('(') = Token | Rest], Depth) -> [Token | take_brackets(Rest, Depth + 1)];
take_brackets([Token | Rest], Depth) -> [Token | take_brackets(Rest, Depth)];
take_brackets([], _) -> [].
