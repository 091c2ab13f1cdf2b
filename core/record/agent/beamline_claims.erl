%% Sets trace patterns so that just those are undone at the end. A session's patterns are its own,
%% and end with it. But before OTP 27 all tools share one set: another's pattern on a function that
%% we need is put back afterwards, its counters are left running, and one that it sets meanwhile
%% stays.
-module(beamline_claims).
-export([set/4, set_on_load/3, unset/3, is_set/3, functions_of/1]).
-export_type([kind/0, which/0]).

-type kind() :: local | meta | count.
-type which() :: {atom(), atom(), arity() | '_'}.

%% What another tool has on a function, as the arguments that would set it again.
-type foreign() :: #{mfa() => {Specification :: term(), Flags :: list()}}.

-define(EVERYTHING, {'_', '_', '_'}).

-spec set(beamline_trace:trace(), which(), term(), kind()) -> ok.
set(Trace, Which, Specification, Kind) ->
    case beamline_trace:is_shared(Trace) of
        true -> set_shared(Trace, Which, Specification, Kind);
        false -> beamline_trace:function(Trace, Which, Specification, flags(Kind))
    end.

-spec flags(kind()) -> [beamline_trace:flag()].
flags(count) -> [call_count, call_time];
flags(Kind) -> [Kind].

%% Setting a counter that is on resets it. So those functions get only our own, which is the time.
-spec set_shared(beamline_trace:trace(), which(), term(), kind()) -> ok.
set_shared(Trace, Which, _, count) ->
    Counted = find_foreign(Trace, Which, true, count),
    beamline_guard:on_end(fun() ->
        beamline_trace:function(Trace, Which, false, [call_time]),
        change_except(Trace, Which, Counted, false, [call_count])
    end),
    beamline_trace:function(Trace, Which, true, [call_time]),
    change_except(Trace, Which, Counted, true, [call_count]);
set_shared(Trace, Which, Specification, Kind) ->
    Replaced = find_foreign(Trace, Which, Specification, Kind),
    beamline_guard:on_end(fun() -> undo(Trace, Which, Specification, Kind, Replaced) end),
    beamline_trace:function(Trace, Which, Specification, [Kind]).

-spec undo(beamline_trace:trace(), which(), term(), kind(), foreign()) -> ok.
undo(Trace, Which, Specification, Kind, Replaced) ->
    Newer = find_foreign(Trace, Which, Specification, Kind),
    change_except(Trace, Which, Newer, false, [Kind]),
    maps:foreach(
        fun(Function, {Theirs, Flags}) -> erlang:trace_pattern(Function, Theirs, Flags) end,
        maps:without(maps:keys(Newer), Replaced)
    ).

%% For every function of each module that is loaded from now on.
-spec set_on_load(beamline_trace:trace(), term(), kind()) -> ok.
set_on_load(Trace, Specification, Kind) ->
    case beamline_trace:is_shared(Trace) of
        true -> beamline_guard:on_end(undo_on_load(Trace, Specification, Kind));
        false -> ok
    end,
    beamline_trace:function(Trace, on_load, Specification, flags(Kind)).

%% A counter bears no mark of whose it is, but cprof does not count time, as we do.
-spec undo_on_load(beamline_trace:trace(), term(), kind()) -> fun(() -> ok).
undo_on_load(Trace, _, count) ->
    Counted = find_foreign(Trace, ?EVERYTHING, true, count),
    fun() ->
        beamline_trace:function(Trace, on_load, false, flags(count)),
        Ours = [Module || Module <- erlang:loaded(), has_our_counters(Trace, Module, Counted)],
        lists:foreach(fun(Module) -> unset(Trace, {Module, '_', '_'}, count) end, Ours)
    end;
undo_on_load(Trace, Specification, Kind) ->
    fun() ->
        case foreign_pattern(Trace, on_load, Specification, Kind) of
            none -> beamline_trace:function(Trace, on_load, false, [Kind]);
            _ -> ok
        end,
        undo(Trace, ?EVERYTHING, Specification, Kind, #{})
    end.

-spec has_our_counters(beamline_trace:trace(), module(), foreign()) -> boolean().
has_our_counters(Trace, Module, Counted) ->
    case
        [
            Function
         || Function <- functions_of(Module),
            not is_map_key(Function, Counted),
            is_set(Trace, Function, count)
        ]
    of
        [First | _] -> is_on(beamline_trace:info(Trace, First, call_time));
        [] -> false
    end.

%% For what set_on_load/3 put on a module, and is not wanted.
-spec unset(beamline_trace:trace(), which(), kind()) -> ok.
unset(Trace, Which, Kind) ->
    beamline_trace:function(Trace, Which, false, flags(Kind)).

%% By anyone.
-spec is_set(beamline_trace:trace(), mfa(), kind()) -> boolean().
is_set(Trace, Function, local) -> is_on(beamline_trace:info(Trace, Function, traced));
is_set(Trace, Function, meta) -> is_on(beamline_trace:info(Trace, Function, meta));
is_set(Trace, Function, count) -> is_on(beamline_trace:info(Trace, Function, call_count)).

-spec is_on(term()) -> boolean().
is_on(Value) ->
    Value =/= false andalso Value =/= undefined.

-spec functions_of(module()) -> [mfa()].
functions_of(Module) ->
    try
        [{Module, Name, Arity} || {Name, Arity} <- erlang:get_module_info(Module, functions)]
    catch
        error:badarg -> []
    end.

-spec modules_of(which()) -> [module()].
modules_of({'_', _, _}) -> erlang:loaded();
modules_of({Module, _, _}) -> [Module].

-spec matching(module(), which()) -> [mfa()].
matching(Module, {_, Name, Arity}) ->
    [
        Function
     || {_, Own, Count} = Function <- functions_of(Module),
        Name =:= '_' orelse Name =:= Own,
        Arity =:= '_' orelse Arity =:= Count
    ].

-spec find_foreign(beamline_trace:trace(), which(), term(), kind()) -> foreign().
find_foreign(Trace, Which, Ours, Kind) ->
    Add = fun(Function, Found) ->
        case foreign_pattern(Trace, Function, Ours, Kind) of
            none -> Found;
            Pattern -> Found#{Function => Pattern}
        end
    end,
    lists:foldl(
        fun(Module, Found) -> lists:foldl(Add, Found, matching(Module, Which)) end,
        #{},
        modules_of(Which)
    ).

-spec foreign_pattern(beamline_trace:trace(), mfa() | on_load, term(), kind()) ->
    {term(), list()} | none.
foreign_pattern(Trace, Function, _, count) ->
    case is_on(beamline_trace:info(Trace, Function, call_count)) of
        true -> {true, [call_count]};
        false -> none
    end;
foreign_pattern(Trace, Function, Ours, local) ->
    Scope = beamline_trace:info(Trace, Function, traced),
    case is_on(Scope) andalso beamline_trace:info(Trace, Function, match_spec) of
        Specification when Specification =:= false; Specification =:= Ours -> none;
        Specification -> {Specification, [Scope]}
    end;
foreign_pattern(Trace, Function, Ours, meta) ->
    Tracer = beamline_trace:info(Trace, Function, meta),
    HasOurTracer = Tracer =:= beamline_trace:tracer(Trace),
    case is_on(Tracer) andalso beamline_trace:info(Trace, Function, meta_match_spec) of
        false ->
            none;
        %% An empty specification bears no mark of whose it is.
        Ours when Ours =/= []; HasOurTracer -> none;
        Specification when is_tuple(Tracer) ->
            {Specification, [erlang:insert_element(1, Tracer, meta)]};
        Specification when Tracer =:= [] -> {Specification, [meta]};
        Specification ->
            {Specification, [{meta, Tracer}]}
    end.

%% Each call waits for every scheduler, so it makes as few as it can.
-spec change_except(beamline_trace:trace(), which(), foreign(), boolean(), [atom()]) -> ok.
change_except(Trace, Which, Spared, IsOn, Flags) when map_size(Spared) =:= 0 ->
    beamline_trace:function(Trace, Which, IsOn, Flags);
change_except(Trace, Which, Spared, IsOn, Flags) ->
    Change = fun(Part) -> beamline_trace:function(Trace, Part, IsOn, Flags) end,
    ChangeModule =
        fun(Module) ->
            case
                lists:partition(fun(One) -> is_map_key(One, Spared) end, matching(Module, Which))
            of
                {[], _} -> Change(setelement(1, Which, Module));
                {_, Others} -> lists:foreach(Change, Others)
            end
        end,
    lists:foreach(ChangeModule, modules_of(Which)).
