%% What each aspect asks of the VM, and when it is not safe to ask.
-module(beamline_aspects).
-export([leave_out_hazards/2, switch/3, flags/1, trace_senders/2, set_system/4]).
-export_type([flags/0]).

-type flags() :: {Process :: [beamline_trace:flag()], Port :: [beamline_trace:flag()]}.

-spec leave_out_hazards(beamline_link:link(), beamline_agent:settings()) ->
    beamline_agent:settings().
leave_out_hazards(Link, #{aspects := Aspects, mode := Mode, backend := Backend} = Settings) ->
    %% With `procs' traced by a process, system_profile reads a process that is not yet, or no
    %% longer, whole.
    case Mode =:= trace andalso Backend =:= bifs andalso erlang:system_profile() =/= undefined of
        true ->
            throw(
                {refuse,
                    "is being profiled by another tool, and tracing it without the NIF could "
                    "then crash it."}
            );
        false ->
            ok
    end,
    Settings#{aspects := keep_safe(Link, Aspects, Settings)}.

-spec keep_safe(beamline_link:link(), [atom()], beamline_agent:settings()) -> [atom()].
keep_safe(Link, Aspects, Settings) ->
    IsSafe = fun(Aspect) ->
        case hazard(Aspect, Settings) of
            none ->
                true;
            Cause ->
                Sentence = ["is recorded without ", atom_to_list(Aspect), ": ", Cause, "."],
                beamline_link:warn(Link, left_out, Sentence),
                false
        end
    end,
    lists:filter(IsSafe, Aspects).

%% Gives the settings to go on with, if an agent that is running can make the change.
-spec switch(beamline_link:link(), beamline_agent:settings(), beamline_agent:settings()) ->
    {ok, beamline_agent:settings()} | restart.
switch(Link, #{aspects := Aspects} = Asked, #{aspects := Before} = Running) ->
    Changeable = [aspects, asked_aspects, interval, nonce],
    Fixed = maps:without([backend | Changeable], Asked),
    Changed = (Aspects -- Before) ++ (Before -- Aspects),
    case
        maps:with(maps:keys(Fixed), Running) =:= Fixed andalso
            Changed -- [samples, migrations, stacks, labels] =:= Changed
    of
        true ->
            Settings = maps:merge(Running, maps:with(Changeable, Asked)),
            Added = Aspects -- Before,
            {ok, Settings#{aspects := (Aspects -- Added) ++ keep_safe(Link, Added, Settings)}};
        false ->
            restart
    end.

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
            "without the NIF, another tool that traced collections would crash this release of "
            "OTP. Their time is in the counter Microstate: gc, and --with gc takes the risk";
        {true, true} ->
            cause_if(
                beamline_trace:is_gc_traced(),
                "another tracer traces its garbage collections, and a second one can crash this "
                "release of OTP"
            )
    end;
hazard(_, _) ->
    none.

-spec cause_if(boolean(), string()) -> string() | none.
cause_if(true, Cause) -> Cause;
cause_if(false, _) -> none.

%% The NIF reads the clock itself.
-spec flags(beamline_agent:settings()) -> flags().
flags(#{mode := Mode}) when Mode =:= counters; Mode =:= sample ->
    {[running, scheduler_id], []};
flags(#{mode := count}) ->
    {[call, silent], []};
flags(#{backend := Backend, aspects := Aspects, calls := Calls, dropped_kinds := Dropped}) ->
    Wants = fun(Aspect, Kind) ->
        lists:member(Aspect, Aspects) andalso not lists:member(Kind, Dropped)
    end,
    Common = [
        {monotonic_timestamp, Backend =:= bifs},
        {scheduler_id, Backend =:= bifs orelse Wants(schedulers, run)},
        {send, Wants(messages, send)},
        {'receive', Wants(messages, 'receive')}
    ],
    HasCalls = Calls =/= [] andalso Wants(states, call),
    OfProcesses = [
        {procs, true},
        {running, Wants(states, run)},
        {exiting, Wants(states, run)},
        {garbage_collection, Wants(gc, gc)},
        {call, HasCalls},
        {arity, HasCalls},
        {return_to, HasCalls}
        | Common
    ],
    OfPorts =
        case Wants(ports, port) of
            true -> [{ports, true}, {running_ports, Wants(states, run)} | Common];
            false -> []
        end,
    {[Flag || {Flag, true} <- OfProcesses], [Flag || {Flag, true} <- OfPorts]}.

%% Has each receive name its sender, and leaves out the messages that the filters do.
-spec trace_senders(beamline_agent:settings(), beamline_trace:trace()) -> ok.
trace_senders(#{aspects := Aspects, message_filters := Filters}, Trace) ->
    Dropped = [Clause || {false, Clauses} <- Filters, Clause <- Clauses],
    Kept =
        case [Clause || {true, Clauses} <- Filters, Clause <- Clauses] of
            [] -> [{'_', []}];
            Some -> Some
        end,
    Receives =
        [{['_', '_', Message], Guards, [{message, false}]} || {Message, Guards} <- Dropped] ++
            [
                {[Node, Sender, Message], Guards, [{message, Named}]}
             || {Node, Sender, Named} <- [{clock_service, '_', clock_service}, {'_', '$1', '$1'}],
                {Message, Guards} <- Kept
            ],
    Sends =
        [{['_', Message], Guards, [{message, false}]} || {Message, Guards} <- Dropped] ++
            [{['_', Message], Guards, []} || {Message, Guards} <- Kept],
    Wanted = [{'receive', Receives} | [{send, Sends} || Filters =/= []]],
    lists:foreach(
        fun({Kind, Ours}) -> match_messages(Trace, Kind, Ours) end,
        [One || lists:member(messages, Aspects), One <- Wanted]
    ).

%% A pattern that another tool sets meanwhile stays.
-spec match_messages(beamline_trace:trace(), send | 'receive', list()) -> ok.
match_messages(Trace, Kind, Ours) ->
    Before = beamline_trace:info(Trace, Kind, match_spec),
    Undo = fun() ->
        case beamline_trace:info(Trace, Kind, match_spec) of
            Ours -> beamline_trace:messages(Trace, Kind, Before);
            _ -> ok
        end
    end,
    case Before of
        Ours ->
            ok;
        _ ->
            beamline_guard:on_end(Undo),
            beamline_trace:messages(Trace, Kind, Ours)
    end.

%% For the aspects that need the VM's one profiler, or its one tracer of sequences.
-spec set_system(atom(), boolean(), beamline_agent:settings(), #{
    tracer := beamline_trace:tracer(), profiler := pid()
}) -> ok.
set_system(runnable, true, Settings, #{profiler := Profiler}) ->
    beamline_guard:on_end(fun() -> stop_profile(Profiler) end),
    profile(Settings, Profiler);
set_system(runnable, false, _, #{profiler := Profiler}) ->
    stop_profile(Profiler);
set_system(sequences, true, _, #{tracer := Tracer}) ->
    beamline_guard:on_end(fun() -> stop_sequences(Tracer) end),
    _ = seq_trace:set_system_tracer(Tracer),
    ok;
set_system(sequences, false, _, #{tracer := Tracer}) ->
    stop_sequences(Tracer);
set_system(_, _, _, _) ->
    ok.

%% Not the schedulers: one counts as active while it only spins, and each of its messages would wake
%% the profiler, and so a scheduler again.
%% Never with runnable_ports: the VM then fails to release a port's lock when a call finds the port
%% busy, and its schedulers wait for that lock for ever.
-spec profile(beamline_agent:settings(), pid()) -> ok.
profile(#{backend := Backend}, Profiler) ->
    case Backend of
        nif ->
            beamline_tracer:expect_profile(),
            beamline_trace:await_delivery();
        _ ->
            ok
    end,
    _ = erlang:system_profile(Profiler, [runnable_procs, monotonic_timestamp]),
    ok.

-spec stop_profile(pid()) -> ok.
stop_profile(Profiler) ->
    case erlang:system_profile() of
        {Profiler, _} ->
            _ = erlang:system_profile(undefined, []),
            ok;
        _ ->
            ok
    end.

-spec stop_sequences(beamline_trace:tracer()) -> ok.
stop_sequences(Tracer) ->
    case seq_trace:get_system_tracer() of
        Tracer ->
            _ = seq_trace:set_system_tracer(false),
            ok;
        _ ->
            ok
    end.
