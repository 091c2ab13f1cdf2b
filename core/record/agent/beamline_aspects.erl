%% What each aspect asks of the VM, and when it is not safe to ask.
-module(beamline_aspects).
-export([leave_out_hazards/2, flags/1, trace_senders/1, trace_system/3]).
-export_type([flags/0]).

-type flags() :: {Process :: [beamline_trace:flag()], Port :: [beamline_trace:flag()]}.

-spec leave_out_hazards(beamline_link:link(), beamline_agent:settings()) -> beamline_agent:settings().
leave_out_hazards(Link, #{aspects := Aspects, mode := Mode, backend := Backend} = Settings) ->
    %% With `procs' traced by a process, system_profile reads a process that is not yet, or no
    %% longer, whole.
    case Mode =:= trace andalso Backend =:= bifs andalso erlang:system_profile() =/= undefined of
        true ->
            throw({refuse, "is being profiled by another tool, and tracing it without the NIF could "
                           "then crash it."});
        false ->
            ok
    end,
    Hazards = [{Aspect, Cause} || Aspect <- Aspects, Cause <- [hazard(Aspect, Settings)],
                                  Cause =/= none],
    Warn = fun({Aspect, Cause}) ->
                   Sentence = ["is recorded without ", atom_to_list(Aspect), ": ", Cause, "."],
                   beamline_link:warn(Link, left_out, Sentence)
           end,
    lists:foreach(Warn, Hazards),
    Settings#{aspects := Aspects -- [Aspect || {Aspect, _} <- Hazards]}.

-spec hazard(atom(), beamline_agent:settings()) -> string() | none.
hazard(migrations, #{backend := bifs}) ->
    "summing them needs the tracer NIF";
hazard(migrations, _) ->
    cause_if(beamline_trace:is_busy(), "another tool is tracing it");
hazard(runnable, #{backend := bifs}) ->
    "system_profile can crash a VM that is traced without the NIF";
hazard(runnable, #{backend := nif}) ->
    cause_if(erlang:system_profile() =/= undefined, "another tool is using system_profile");
hazard(sequences, _) ->
    cause_if(seq_trace:get_system_tracer() =/= false, "another tool is its seq_trace tracer");
%% From OTP 27 to 29, two tracers of collections crash the VM. The NIF is never one of the two.
hazard(gc, #{backend := bifs, asked_aspects := Asked}) ->
    case {beamline_trace:has_sessions(), lists:member(gc, Asked)} of
        {false, _} ->
            none;
        {true, false} ->
            "without the NIF, another tool that traced collections would crash this release of OTP. "
            "Their time is in the counter Microstate: gc, and --with gc takes the risk";
        {true, true} ->
            cause_if(beamline_trace:is_gc_traced(),
                     "another tracer traces its garbage collections, and a second one can crash this "
                     "release of OTP")
    end;
hazard(_, _) ->
    none.

-spec cause_if(boolean(), string()) -> string() | none.
cause_if(true, Cause) -> Cause;
cause_if(false, _) -> none.

%% The NIF reads the clock itself.
-spec flags(beamline_agent:settings()) -> flags().
flags(#{mode := counters}) ->
    {[running, scheduler_id], []};
flags(#{mode := count}) ->
    {[call, silent], []};
flags(#{backend := Backend, aspects := Aspects, calls := Calls, dropped_kinds := Dropped}) ->
    Wants = fun(Aspect, Kind) -> lists:member(Aspect, Aspects) andalso not lists:member(Kind, Dropped) end,
    Common = [{monotonic_timestamp, Backend =:= bifs},
              {scheduler_id, Backend =:= bifs orelse Wants(schedulers, run)},
              {send, Wants(messages, send)},
              {'receive', Wants(messages, 'receive')}],
    HasCalls = Calls =/= [] andalso Wants(states, call),
    OfProcesses = [{procs, true}, {running, Wants(states, run)}, {exiting, Wants(states, run)},
                   {garbage_collection, Wants(gc, gc)},
                   {call, HasCalls}, {arity, HasCalls}, {return_to, HasCalls} | Common],
    OfPorts = case Wants(ports, port) of
                  true -> [{ports, true}, {running_ports, Wants(states, run)} | Common];
                  false -> []
              end,
    {[Flag || {Flag, true} <- OfProcesses], [Flag || {Flag, true} <- OfPorts]}.

%% A pattern that another tool has set meanwhile stays.
-spec trace_senders(beamline_trace:trace()) -> term().
trace_senders(Trace) ->
    Ours = [{[clock_service, '_', '_'], [], [{message, clock_service}]},
            {['_', '$1', '_'], [], [{message, '$1'}]}],
    Before = beamline_trace:info(Trace, 'receive', match_spec),
    beamline_guard:on_end(fun() ->
        beamline_trace:info(Trace, 'receive', match_spec) =:= Ours andalso
            beamline_trace:receives(Trace, Before)
    end),
    beamline_trace:receives(Trace, Ours).

-spec trace_system(beamline_agent:settings(), beamline_trace:tracer(), pid()) -> ok.
trace_system(#{aspects := Aspects}, Tracer, Profiler) ->
    lists:foreach(fun(runnable) -> profile(Aspects, Profiler);
                     (sequences) -> trace_sequences(Tracer);
                     (_) -> ok
                  end, Aspects).

%% Not the schedulers: one counts as active while it only spins, and each of its messages would wake
%% the profiler, and so a scheduler again.
-spec profile([atom()], pid()) -> term().
profile(Aspects, Profiler) ->
    beamline_guard:on_end(fun() ->
        case erlang:system_profile() of
            {Profiler, _} -> erlang:system_profile(undefined, []);
            _ -> ok
        end
    end),
    Ports = [runnable_ports || lists:member(ports, Aspects)],
    erlang:system_profile(Profiler, [runnable_procs, monotonic_timestamp | Ports]).

-spec trace_sequences(beamline_trace:tracer()) -> term().
trace_sequences(Tracer) ->
    beamline_guard:on_end(fun() ->
        seq_trace:get_system_tracer() =:= Tracer andalso seq_trace:set_system_tracer(false)
    end),
    seq_trace:set_system_tracer(Tracer).
