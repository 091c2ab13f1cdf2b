%% What each aspect asks of the VM, and when it is not safe to ask.
-module(beamline_aspects).
-export([leave_out_hazards/2, flags/1, trace_senders/1, trace_system/3]).

-spec leave_out_hazards(beamline_link:link(), beamline_agent:settings()) -> beamline_agent:settings().
leave_out_hazards(Link, #{aspects := Aspects, mode := Mode, backend := Backend} = Settings) ->
    %% With `procs' traced by a process, system_profile reads a process that is not yet, or no longer, whole.
    _ = Mode =:= trace andalso Backend =:= bifs andalso erlang:system_profile() =/= undefined andalso
        throw({refuse, "is being profiled by another tool, and tracing it without the NIF could then crash it."}),
    Hazards = [{migrations, fun() -> Backend =:= bifs end, "summing them needs the tracer NIF"},
               {migrations, fun beamline_trace:is_busy/0, "another tool is tracing it"},
               {runnable, fun() -> Backend =:= bifs end, "system_profile can crash a VM that is traced without the NIF"},
               {gc, fun() -> lists:member(Backend, [nif, bifs]) andalso beamline_trace:is_gc_traced() end,
                "another tracer traces its garbage collections, and a second one can crash this release of OTP"},
               {runnable, fun() -> Backend =:= nif andalso erlang:system_profile() =/= undefined end, "another tool is using system_profile"},
               {sequences, fun() -> seq_trace:get_system_tracer() =/= false end, "another tool is its seq_trace tracer"}],
    Found = [{Aspect, Cause} || {Aspect, IsThere, Cause} <- Hazards, lists:member(Aspect, Aspects), IsThere()],
    _ = [beamline_link:warn(Link, left_out, ["is recorded without ", atom_to_list(Aspect), ": ", Cause, "."]) ||
            {Aspect, Cause} <- Found],
    Settings#{aspects := Aspects -- [Aspect || {Aspect, _} <- Found]}.

%% For processes, and for ports. The NIF reads the clock itself.
-spec flags(beamline_agent:settings()) -> {[beamline_trace:flag()], [beamline_trace:flag()]}.
flags(#{mode := counters}) ->
    {[running, scheduler_id], []};
flags(#{mode := count}) ->
    {[call, silent], []};
flags(#{backend := Backend, aspects := Aspects, calls := Calls, dropped_kinds := Dropped}) ->
    Wants = fun(Aspect, Kind) -> lists:member(Aspect, [states | Aspects]) andalso not lists:member(Kind, Dropped) end,
    Common = [monotonic_timestamp || Backend =:= bifs] ++
        [scheduler_id || Backend =:= bifs orelse Wants(schedulers, run)] ++
        [Kind || Kind <- [send, 'receive'], Wants(messages, Kind)],
    {[procs | Common] ++ [Flag || Wants(states, run), Flag <- [running, exiting]] ++
         [garbage_collection || Wants(gc, gc)] ++
         [Flag || Calls =/= [], Wants(states, call), Flag <- [call, arity, return_to]],
     [Flag || Wants(ports, port), Flag <- [ports | Common] ++ [running_ports || Wants(states, run)]]}.

-spec trace_senders(beamline_trace:trace()) -> term().
trace_senders(Trace) ->
    Before = beamline_trace:info(Trace, 'receive', match_spec),
    beamline_guard:on_end(fun() -> beamline_trace:receives(Trace, Before) end),
    beamline_trace:receives(Trace, [{[clock_service, '_', '_'], [], [{message, clock_service}]},
                                    {['_', '$1', '_'], [], [{message, '$1'}]}]).

-spec trace_system(beamline_agent:settings(), beamline_trace:tracer(), pid()) -> ok.
trace_system(#{aspects := Aspects}, Tracer, Profiler) ->
    _ = [profile(Aspects, Profiler) || lists:member(runnable, Aspects)],
    _ = [trace_sequences(Tracer) || lists:member(sequences, Aspects)],
    ok.

-spec profile([atom()], pid()) -> term().
profile(Aspects, Profiler) ->
    beamline_guard:on_end(fun() -> [erlang:system_profile(undefined, []) ||
                                       {Pid, _} <- [erlang:system_profile()], Pid =:= Profiler] end),
    erlang:system_profile(Profiler, [runnable_procs, monotonic_timestamp] ++
                              [runnable_ports || lists:member(ports, Aspects)] ++
                              [scheduler || lists:member(schedulers, Aspects)]).

-spec trace_sequences(beamline_trace:tracer()) -> term().
trace_sequences(Tracer) ->
    beamline_guard:on_end(fun() -> seq_trace:get_system_tracer() =:= Tracer andalso
                                       seq_trace:set_system_tracer(false) end),
    seq_trace:set_system_tracer(Tracer).
