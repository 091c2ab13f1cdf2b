%% Runs one recording on a node: sets up what was asked for, keeps to the limits, and sends the rest at the end.
-module(beamline_agent).
-export([run/3]).
-export_type([settings/0]).

%% As core/record/settings.c writes them.
-type settings() :: #{atom() => term()}.

-define(TICK_MS, 10).
%% With no events to drain, it lets an idle node sleep.
-define(SLOW_TICK_MS, 100).
-define(TICKS_PER_REFRESH, 10).
-define(QUEUE_BYTES, (4 bsl 20)).

-record(run, {link :: beamline_link:link(),
              settings :: settings(),
              has_nif = false :: boolean(),
              collector :: beamline_collector:collector(),
              trace :: beamline_trace:trace() | undefined,
              patterns :: beamline_patterns:patterns() | undefined,
              probes :: beamline_probes:probes() | undefined,
              samplers = [] :: [pid()],
              described = [] :: [pid()],
              deadline = 0 :: integer(),
              ticks = 0 :: non_neg_integer(),
              code_memory = 0 :: integer()}).

-spec run(beamline_link:transport(), settings(), beamline_guard:parts()) -> term().
run(Transport, Settings, Parts) ->
    Guard = whereis(beamline_guard),
    _ = monitor(process, Guard),
    Link = beamline_link:start(Transport),
    try
        record(Link, [Guard, self() | beamline_link:own_parts(Transport)], Settings#{agent => self()}, Parts)
    catch
        throw:{refuse, Cause} ->
            beamline_link:send(Link, $F, beamline_link:text("~ts ~ts", [node(), Cause]));
        error:Reason:Stack ->
            beamline_link:warn(Link, stopped, beamline_link:text("stopped being recorded, since the agent failed: ~0tP.",
                                                                 [{Reason, lists:sublist(Stack, 2)}, 20]))
    end,
    beamline_guard:undo(),
    beamline_link:send(Link, $E, []),
    case is_process_alive(Guard) of
        true -> beamline_link:flush(Link);
        false -> beamline_guard:clean(), spawn(beamline_guard, unload, [map_get(modules, Settings)])
    end.

-spec record(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) -> ok.
record(Link, Own, #{delay := Delay} = Wishes, Parts) ->
    %% Loading them later would put the code server's work in the recording.
    _ = code:ensure_modules_loaded([binary, global, io_lib, io_lib_format, io_lib_pretty, maps, string, unicode]),
    Settings = choose_backend(Link, Wishes, Parts),
    beamline_link:send(Link, $R, beamline_link:text("~s~n~ts", [map_get(backend, Settings), node()])),
    _ = Delay > 0 andalso release_boot(Settings),
    case await_start(Link, Delay) of
        stop ->
            ok;
        start ->
            Started = start(Link, Own, beamline_aspects:leave_out_hazards(Link, Settings), Parts),
            _ = Delay =:= 0 andalso release_boot(Settings),
            {Reason, Run} = loop(Started),
            finish(Reason, Run)
    end.

-spec release_boot(settings()) -> ok.
release_boot(#{booting := Booting}) -> Booting ! {whereis(beamline_guard), started}, ok;
release_boot(_) -> ok.

-spec await_start(beamline_link:link(), integer()) -> start | stop.
await_start(_, Delay) when Delay =< 0 ->
    start;
await_start(Link, Delay) ->
    beamline_link:send(Link, $P, <<0:64>>),
    receive _StopOrDown -> stop after min(Delay, 500) -> await_start(Link, Delay - 500) end.

-spec choose_backend(beamline_link:link(), settings(), beamline_guard:parts()) -> settings().
choose_backend(Link, #{mode := Mode, backend := nif} = Settings, #{beamline_tracer := Beam, library := Library}) ->
    {module, _} = code:load_binary(beamline_tracer, "beamline", Beam),
    IsProfiled = lists:member(runnable, map_get(aspects, Settings)) orelse erlang:system_profile() =/= undefined,
    case beamline_tracer:load(Library, Settings#{is_profiled => IsProfiled}) of
        ok ->
            Settings;
        {error, Cause} ->
            _ = Mode =:= trace andalso
                beamline_link:warn(Link, fallback, ["is traced by a process, which slows it more, since the tracer NIF "
                                                    "could not be loaded: ", Cause, "."]),
            Settings#{backend := bifs}
    end;
choose_backend(_, Settings, _) ->
    Settings.

-spec start(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) -> #run{}.
start(Link, Others, #{mode := Mode, aspects := Aspects, around := Around} = Settings, Parts) ->
    HasNif = map_get(backend, Settings) =:= nif,
    Collector = beamline_collector:start(Link, Settings),
    Bare = #run{link = Link, settings = Settings, has_nif = HasNif, collector = Collector},
    %% All our processes are there before tracing begins, or they would be traced as new ones.
    Samplers = [beamline_guard:start_helper(fun() -> receive {run, Sampler} -> Sampler() end end) || _ <- lists:seq(1, 4)],
    Probes = [beamline_probes:attach(Link, Settings) || is_map_key(probe_command, Settings)],
    Own = Others ++ beamline_guard:helpers(),
    Selection = beamline_select:new(Settings, Own),
    beamline_link:records(Link, [describe_node(Settings, Selection, Own) | [Group || lists:member(groups, Aspects), Group <- beamline_census:groups()]]),
    beamline_link:records(Link, [{probes, Offset} || {_, Offset} <- Probes]),
    _ = [hold_exits(Parts) || needs_hold(Bare)],
    _ = [beamline_stacks:prepare() || Mode =:= sample],
    {Traced, Actors} = trace(Bare#run{samplers = Samplers, probes = hd([Attached || {Attached, _} <- Probes] ++ [undefined])}, Selection),
    _ = [beamline_collector:select(Collector, fun(Who) -> beamline_trace:is_ours(Trace, Who) end) ||
            not beamline_select:is_everyone(Selection), Trace <- [Traced#run.trace], Trace =/= undefined],
    Entries = beamline_census:describe_all(Link, Actors),
    Described = [Pid || {Pid, _} <- Entries],
    choose_callers(Entries, Traced),
    Sampling = [beamline_samples:prepare(Link, Settings, Own) || lists:member(samples, Aspects)],
    beamline_aspects:trace_system(Settings, tracer(Traced), beamline_collector:pid(Collector)),
    _ = [open_gate(Traced) || Around =:= none],
    IsOpen = fun() -> case status(Bare) of {none, _, true} -> true; _ -> false end end,
    [Counters, Stacks, Sums, Top] = Samplers,
    _ = [Counters ! {run, fun() -> beamline_samples:run(Prepared, IsOpen) end} || Prepared <- Sampling],
    _ = [Stacks ! {run, fun() -> beamline_stacks:run(Link, Selection, IsOpen) end} || Mode =:= sample],
    _ = [Sums ! {run, fun() -> beamline_sums:run(Link, Settings, Own) end} || Aspects -- [traffic, migrations] =/= Aspects],
    _ = [Top ! {run, fun() -> beamline_top:run(Link, Settings, Own) end} || lists:member(top, Aspects)],
    Traced#run{described = Described, code_memory = system_memory(Traced),
               deadline = erlang:monotonic_time(millisecond) + map_get(duration, Settings)}.

-spec describe_node(settings(), beamline_select:selection(), [pid() | port()]) -> tuple().
describe_node(#{mode := Mode, dropped_kinds := Dropped, backend := Backend} = Settings, Selection, Own) ->
    {node, self(), erlang:time_offset(), erlang:monotonic_time(), list_to_binary(erlang:system_info(otp_release)),
     case Mode of trace -> Backend; _ -> Mode end, erlang:system_info(schedulers), beamline_census:topology(),
     Mode =:= trace andalso not lists:member(run, Dropped), beamline_select:is_everyone(Selection), map_get(expected, Settings), Own}.

%% What the NIF writes to shared memory outlives the VM. Nothing else does.
-spec needs_hold(#run{}) -> boolean().
needs_hold(#run{settings = #{booting := _, mode := Mode, aspects := Aspects}, has_nif = HasNif}) ->
    Mode =/= sample andalso Mode =/= counters andalso not (HasNif andalso element(4, beamline_tracer:status()) andalso not lists:member(runnable, Aspects));
needs_hold(_) ->
    false.

-spec hold_exits(beamline_guard:parts()) -> ok.
hold_exits(#{int := Beam}) ->
    case erlang:module_loaded(int) of
        true ->
            ok;
        false ->
            beamline_guard:on_end(fun() -> code:delete(int) end),
            {module, int} = code:load_binary(int, "beamline", Beam),
            int:hold_exits(self())
    end.

-spec tracer(#run{}) -> beamline_trace:tracer().
tracer(#run{has_nif = true}) -> {beamline_tracer, 0};
tracer(#run{collector = Collector}) -> beamline_collector:pid(Collector).

-spec trace(#run{}, beamline_select:selection()) -> {#run{}, [pid() | port()]}.
trace(#run{settings = #{mode := sample, around := none}} = Run, Selection) ->
    {Run, beamline_select:current(Selection)};
trace(#run{probes = Probes} = Run, Selection) when Probes =/= undefined ->
    {Run, beamline_select:current(Selection)};
trace(#run{settings = #{mode := counters, aspects := Aspects} = Settings} = Run, Selection) ->
    _ = [beamline_select:trace(Selection, Trace, beamline_aspects:flags(Settings)) ||
            lists:member(migrations, Aspects), {ok, Trace} <- [beamline_trace:open(tracer(Run))]],
    {Run, []};
trace(#run{link = Link, settings = #{mode := Mode, aspects := Aspects} = Settings} = Run, Selection) ->
    Trace = case beamline_trace:open(tracer(Run)) of
                {ok, Opened} -> Opened;
                busy -> throw({refuse, "is being traced by another tool, and before OTP 27 a process can have only one "
                                       "tracer. Stop that one, or use --mode sample."})
            end,
    Patterns = beamline_patterns:start(Trace, Link, Settings),
    _ = [beamline_aspects:trace_senders(Trace) || lists:member(messages, Aspects)],
    {Pids, Ports} = case Mode of
                        sample -> {beamline_select:current(Selection), []};
                        _ -> beamline_select:trace(Selection, Trace, beamline_aspects:flags(Settings))
                    end,
    {Run#run{trace = Trace, patterns = Patterns}, Pids ++ Ports}.

-spec choose_callers([{pid(), term()}], #run{}) -> ok.
choose_callers(_, #run{settings = #{one_in := 1}}) ->
    ok;
choose_callers(Entries, #run{settings = #{one_in := OneIn}, trace = Trace, collector = Collector} = Run) ->
    Alike = maps:values(maps:groups_from_list(fun({_, Entry}) -> Entry end, Entries)),
    lists:foreach(fun({Place, {Pid, _}}) when Place rem OneIn > 0 -> beamline_trace:set(Trace, Pid, false, [call, return_to]);
                     ({_, {Pid, _}}) when Run#run.has_nif -> beamline_tracer:choose(Pid);
                     ({_, {Pid, _}}) -> beamline_collector:choose(Collector, Pid)
                  end, lists:append([lists:enumerate(0, Group) || Group <- Alike])).

-spec open_gate(#run{}) -> ok.
open_gate(#run{link = Link, has_nif = HasNif, collector = Collector, probes = Probes}) ->
    beamline_link:records(Link, [{started, erlang:monotonic_time()}]),
    _ = Probes =/= undefined andalso beamline_probes:open_gate(Probes),
    _ = HasNif andalso beamline_tracer:open_gate(),
    beamline_collector:open_gate(Collector).

-spec status(#run{}) -> {Stop :: atom(), Events :: integer(), IsOpen :: boolean()}.
status(#run{probes = Probes}) when Probes =/= undefined ->
    {none, beamline_probes:events(Probes), true};
status(#run{has_nif = false, collector = Collector}) ->
    beamline_collector:status(Collector);
status(#run{collector = Collector}) ->
    {Stop, Events, IsOpen, _} = beamline_tracer:status(),
    {OtherStop, OtherEvents, _} = beamline_collector:status(Collector),
    {case Stop of none -> OtherStop; _ -> Stop end, Events + OtherEvents, IsOpen}.

%% The VM keeps call times for each process that has made the call.
-spec system_memory(#run{}) -> integer().
system_memory(#run{settings = #{mode := count}}) -> try erlang:memory(system) - erlang:memory(binary) - erlang:memory(ets) catch error:notsup -> 0 end;
system_memory(_) -> 0.

-spec loop(#run{}) -> {term(), #run{}}.
loop(#run{settings = #{mode := Mode}} = Run) ->
    _ = erlang:send_after(case Mode of counters -> ?SLOW_TICK_MS; _ -> ?TICK_MS end, self(), tick),
    wait(Run).

-spec wait(#run{}) -> {term(), #run{}}.
wait(#run{link = Link, patterns = Patterns} = Run) ->
    receive
        tick -> tick(Run#run{ticks = Run#run.ticks + 1});
        stop -> {asked, Run};
        {'DOWN', _, process, _, Reason} -> {{fault, Reason}, Run};
        {module, Module} -> wait(Run#run{patterns = beamline_patterns:narrow(Module, Patterns)});
        {unchosen, Pid} -> _ = beamline_trace:set(Run#run.trace, Pid, false, [call, return_to]), wait(Run);
        {lambda, Fun} -> name_fun(Link, Fun), wait(Run)
    end.

-spec name_fun(beamline_link:link(), function()) -> ok.
name_fun(Link, Fun) ->
    beamline_link:records(Link, [list_to_tuple([lambda | [element(2, erlang:fun_info(Fun, Item)) || Item <- [module, name, arity, index]]])]).

-spec tick(#run{}) -> {term(), #run{}}.
tick(#run{link = Link, settings = #{max_size := MaxSize, max_memory := MaxMemory}} = Run) ->
    _ = beamline_link:queued_bytes(Link) < ?QUEUE_BYTES andalso drain(Run),
    IsRefresh = Run#run.ticks rem ?TICKS_PER_REFRESH =:= 0,
    Limits = [{element(1, status(Run)), true},
              {duration, erlang:monotonic_time(millisecond) >= Run#run.deadline},
              {size, beamline_link:total_bytes(Link) >= MaxSize},
              {memory, beamline_link:queued_bytes(Link) > max(MaxMemory, 2 * ?QUEUE_BYTES)},
              {memory, IsRefresh andalso system_memory(Run) - Run#run.code_memory > MaxMemory}],
    case [Limit || {Limit, true} <- Limits, Limit =/= none] of
        [Reason | _] -> {Reason, Run};
        [] when IsRefresh -> loop(refresh(Run));
        [] -> loop(Run)
    end.

%% A process that is selected by taking a name has no record of its spawn, so it is described here.
-spec refresh(#run{}) -> #run{}.
refresh(#run{link = Link, patterns = Patterns, settings = #{names := Names}} = Run) ->
    beamline_link:send(Link, $P, <<(element(2, status(Run))):64>>),
    garbage_collect(),
    Entries = beamline_census:describe_all(Link, [Pid || Pid <- beamline_select:find(Names), not lists:member(Pid, Run#run.described)]),
    choose_callers(Entries, Run),
    Run#run{described = [Pid || {Pid, _} <- Entries] ++ Run#run.described,
            patterns = case Patterns of undefined -> undefined; _ -> beamline_patterns:refresh(Patterns) end}.

%% Gives whether there was anything.
-spec drain(#run{}) -> boolean().
drain(#run{has_nif = HasNif, link = Link}) ->
    [beamline_link:send(Link, $B, Piece) || HasNif, Piece <- beamline_tracer:drain()] =/= [].

-spec finish(term(), #run{}) -> ok.
finish(Noticed, #run{link = Link, collector = Collector, settings = Settings} = Stopping) ->
    {Stop, _, IsOpen} = status(Stopping),
    _ = Stopping#run.has_nif andalso beamline_tracer:stop(),
    beamline_collector:stop(Collector),
    %% A limit can have been met since the last tick. It is told at once, as a command may halt before the rest is sent.
    Reason = case Noticed of asked when Stop =/= none -> Stop; _ -> Noticed end,
    tell_reason(Link, Reason),
    %% A tracer that stopped itself did so a little earlier, and its last event tells when.
    IsOnTime = IsOpen andalso not lists:member(Reason, [memory, size, rate]),
    beamline_link:records(Link, [{ended, erlang:monotonic_time()} || IsOnTime]),
    _ = [exit(Sampler, kill) || Sampler <- Stopping#run.samplers],
    _ = Stopping#run.probes =/= undefined andalso beamline_probes:finish(Stopping#run.probes),
    Run = refresh(Stopping),
    _ = [beamline_counts:send(Link, Run#run.trace, Run#run.patterns, Run#run.described) || map_get(mode, Settings) =:= count],
    beamline_guard:undo(),
    beamline_collector:flush(Collector),
    name_last_funs(Link),
    drain_rest(Run).

-spec tell_reason(beamline_link:link(), term()) -> ok.
tell_reason(_, asked) ->
    ok;
tell_reason(Link, {fault, Cause}) ->
    beamline_link:warn(Link, stopped, beamline_link:text("stopped being recorded, since a process of the agent ended: ~0tP.", [Cause, 20]));
tell_reason(Link, Limit) ->
    beamline_link:send(Link, $L, atom_to_list(Limit)).

-spec name_last_funs(beamline_link:link()) -> ok.
name_last_funs(Link) ->
    receive {lambda, Fun} -> name_fun(Link, Fun), name_last_funs(Link) after 0 -> ok end.

-spec drain_rest(#run{}) -> ok.
drain_rest(#run{link = Link} = Run) ->
    case is_pid(whereis(beamline_guard)) andalso drain(Run) of
        true -> beamline_link:flush(Link), drain_rest(Run);
        false -> ok
    end.
