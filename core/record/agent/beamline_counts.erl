%% The VM's own call counters, which are read once, when the recording ends. They belong to a
%% module's code, and go with it. So it notes which modules are loaded again or deleted.
-module(beamline_counts).
-export([check_memory/1, start/1, see_call/2, send/4]).
-export_type([counts/0]).

-record(counts, {loaded :: #{module() => true}, replaced = #{} :: #{module() => true}}).
-opaque counts() :: #counts{}.

-define(MOST_CALLERS_DESCRIBED, 10000).
-define(MOST_MODULES_NAMED, 20).
-define(BYTES_PER_COUNTER, 800).

%% Before OTP 29, the VM gives each counted function a table for each scheduler at once. On a large
%% node, counting everything would take gigabytes.
-spec check_memory(beamline_agent:settings()) -> ok.
check_memory(#{calls := Calls, max_memory := MaxMemory}) ->
    Tables =
        case list_to_integer(erlang:system_info(otp_release)) < 29 of
            true -> erlang:system_info(schedulers) + 1;
            false -> 1
        end,
    Functions = lists:sum([count_functions(Pattern) || {_, Pattern, _} <- Calls]),
    case Functions * Tables * ?BYTES_PER_COUNTER of
        Bytes when Bytes > MaxMemory ->
            throw(
                {refuse,
                    io_lib:format(
                        "would need ~w MB to count ~w functions. Name fewer with "
                        "--calls, or raise --max-memory.",
                        [Bytes div 1000000, Functions]
                    )}
            );
        _ ->
            ok
    end.

-spec count_functions(beamline_patterns:pattern()) -> non_neg_integer().
count_functions({like, Name, Function, Arity}) ->
    Modules = [Module || Module <- erlang:loaded(), beamline_matches:is_like(Module, Name)],
    lists:sum([count_functions({Module, Function, Arity}) || Module <- Modules]);
count_functions({app, App}) ->
    case application:get_key(App, modules) of
        {ok, Modules} -> lists:sum([count_functions({Module, '_', '_'}) || Module <- Modules]);
        undefined -> 0
    end;
count_functions({'_', '_', _}) ->
    lists:sum([count_functions({Module, '_', '_'}) || Module <- erlang:loaded()]);
count_functions({Module, '_', _}) ->
    length(beamline_claims:functions_of(Module));
count_functions(_) ->
    1.

%% The caller is the tracer, and passes each call that it hears of to see_call/2.
-spec start(beamline_trace:trace()) -> counts().
start(Trace) ->
    Specification = [{'_', [{is_atom, beamline}], []}],
    lists:foreach(
        fun(Function) -> beamline_claims:set(Trace, Function, Specification, meta) end,
        [{erlang, prepare_loading, 2}, {erlang, delete_module, 1}]
    ),
    #counts{loaded = maps:from_keys(erlang:loaded(), true)}.

-spec see_call({erlang, atom(), list()}, counts()) -> counts().
see_call({erlang, Function, [Module | _]}, Counts) ->
    #counts{loaded = Loaded, replaced = Replaced} = Counts,
    case {Function, is_map_key(Module, Loaded)} of
        {_, true} -> Counts#counts{replaced = Replaced#{Module => true}};
        {prepare_loading, false} -> Counts#counts{loaded = Loaded#{Module => true}};
        {delete_module, false} -> Counts
    end.

%% To be called once no process has the flag `call', so that the times stand still.
-spec send(beamline_link:link(), beamline_trace:trace(), beamline_patterns:patterns(), counts()) ->
    ok.
send(Link, Trace, Patterns, #counts{replaced = Replaced}) ->
    %% Reading a function's times stops every scheduler briefly, and reading its count does not.
    Called = [
        Function
     || Function <- beamline_patterns:wanted_functions(Patterns),
        not beamline_halt:is_involved(Function),
        may_have_been_called(Trace, Function)
    ],
    Times = [{Function, beamline_trace:info(Trace, Function, call_time)} || Function <- Called],
    Records = [
        {counts, Function, lists:map(fun in_microseconds/1, Rows)}
     || {Function, [_ | _] = Rows} <- Times
    ],
    Callers = lists:usort([Pid || {counts, _, Rows} <- Records, {Pid, _, _} <- Rows]),
    beamline_link:records(Link, [
        Process
     || Pid <- lists:sublist(Callers, ?MOST_CALLERS_DESCRIBED),
        Process <- beamline_describe:process(Link, Pid, false)
    ]),
    lists:foreach(fun(Record) -> beamline_link:records(Link, [Record]) end, Records),
    warn_of(Link, [
        Module
     || Module <- lists:sort(maps:keys(Replaced)),
        beamline_patterns:is_wanted(Module, Patterns)
    ]).

-spec may_have_been_called(beamline_trace:trace(), mfa()) -> boolean().
may_have_been_called(Trace, Function) ->
    case beamline_trace:info(Trace, Function, call_count) of
        0 -> false;
        _ -> true
    end.

-spec in_microseconds({pid(), integer(), integer(), integer()}) -> {pid(), integer(), integer()}.
in_microseconds({Pid, Calls, Seconds, Microseconds}) ->
    {Pid, Calls, Seconds * 1000000 + Microseconds}.

-spec warn_of(beamline_link:link(), [module()]) -> ok.
warn_of(_, []) ->
    ok;
warn_of(Link, Modules) ->
    Names =
        case lists:map(fun atom_to_list/1, Modules) of
            All when length(All) =< ?MOST_MODULES_NAMED -> lists:join(", ", All);
            All -> lists:join(", ", lists:sublist(All, ?MOST_MODULES_NAMED) ++ ["and more"])
        end,
    beamline_link:warn(
        Link,
        counts_lost,
        [
            "loaded again or deleted ",
            Names,
            " while it was being counted. The VM drops a "
            "module's counts with its code, so the earlier calls are missing; --mode trace "
            "with --calls keeps them."
        ]
    ).
