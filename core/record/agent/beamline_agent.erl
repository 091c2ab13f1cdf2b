%% Runs one recording on a node: sets up what was asked for, keeps to the limits, and sends the
%% rest at the end. docs/architecture.md describes what it sends.
-module(beamline_agent).
-export([run/3]).
-export_type([settings/0, context/0]).

%% As core/record/plan.c writes them.
-type settings() :: #{atom() => term()}.

%% What every sampler needs. `own' are the recorder's processes and ports.
-type context() :: #{link := beamline_link:link(), scanner := pid(), own := [pid() | port()],
                     traces_everyone := boolean()}.

-define(TICK_MS, 10).
%% With no events to drain, it lets an idle node sleep.
-define(SLOW_TICK_MS, 100).
-define(TICKS_PER_REFRESH, 10).
-define(PULSE_MS, 500).
-define(QUEUE_BYTES, (4 bsl 20)).
-define(SAMPLERS, 5).

-record(run, {link :: beamline_link:link(),
              settings :: settings(),
              has_nif :: boolean(),
              collector :: beamline_collector:collector(),
              trace :: beamline_trace:trace() | undefined,
              patterns :: beamline_patterns:patterns() | undefined,
              probes :: beamline_probes:probes() | undefined,
              counts :: beamline_counts:counts() | undefined,
              unseen :: beamline_unseen:unseen() | undefined,
              residents :: beamline_residents:residents() | undefined,
              samplers = [] :: [pid()],
              node :: node() | undefined,
              deadline = 0 :: integer(),
              ticks = 0 :: non_neg_integer(),
              ticked_at = 0 :: integer(),
              code_memory = 0 :: integer()}).

-spec run(beamline_link:transport(), settings(), beamline_guard:parts()) -> term().
run(Transport, Settings, Parts) ->
    Guard = whereis(beamline_guard),
    _ = monitor(process, Guard),
    _ = process_flag(fullsweep_after, 0),
    Link = beamline_link:start(Transport),
    Own = [Guard, self() | beamline_link:own_parts(Transport)],
    case {try_to_record(Link, Own, Settings#{agent => self()}, Parts), Transport} of
        %% For Beamline this is a node that goes down.
        {shutdown, {relay, _}} -> beamline_guard:undo();
        _ -> beamline_guard:undo(), beamline_link:send(Link, $E, [])
    end,
    case is_process_alive(Guard) of
        true ->
            beamline_link:flush(Link);
        false ->
            beamline_guard:clean(),
            spawn(beamline_guard, unload, [map_get(modules, Settings)])
    end.

%% Gives why it ended.
-spec try_to_record(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) ->
          term().
try_to_record(Link, Own, Settings, Parts) ->
    try
        record(Link, Own, Settings, Parts)
    catch
        throw:{refuse, Cause} ->
            beamline_link:send(Link, $F, beamline_link:text("~ts ~ts", [node(), Cause]));
        error:Reason:Stack ->
            tell_reason(Link, {fault, {Reason, Stack}})
    end.

-spec record(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) -> term().
record(Link, Own, #{delay := Delay} = Asked, Parts) ->
    %% Loading them later would put the code server's work in the recording.
    _ = code:ensure_modules_loaded([auth, binary, global, io_lib, io_lib_format, io_lib_pretty, maps,
                                    proplists, string, unicode]),
    beamline_shape:start(map_get(standard_reasons, Asked)),
    Settings = choose_backend(Link, Asked, Parts),
    beamline_link:send(Link, $R, beamline_link:text("~s~n~ts", [map_get(backend, Settings), node()])),
    case Delay of
        0 -> ok;
        _ -> release_boot(Settings)
    end,
    case await_start(Link, Delay) of
        start ->
            Started = start(Link, Own, beamline_aspects:leave_out_hazards(Link, Settings), Parts),
            case Delay of
                0 -> release_boot(Settings);
                _ -> ok
            end,
            {Reason, Run} = loop(Started),
            finish(Reason, Run),
            Reason;
        stop ->
            asked
    end.

-spec release_boot(settings()) -> ok.
release_boot(#{booting := Booting}) -> Booting ! {whereis(beamline_guard), started}, ok;
release_boot(_) -> ok.

-spec await_start(beamline_link:link(), integer()) -> start | stop.
await_start(_, Delay) when Delay =< 0 ->
    start;
await_start(Link, Delay) ->
    beamline_link:send(Link, $P, <<0:64>>),
    receive
        _StopOrDown -> stop
    after min(Delay, ?PULSE_MS) ->
        await_start(Link, Delay - ?PULSE_MS)
    end.

-spec choose_backend(beamline_link:link(), settings(), beamline_guard:parts()) -> settings().
choose_backend(Link, #{mode := Mode, backend := nif, aspects := Aspects} = Settings, Parts) ->
    IsProfiled = lists:member(runnable, Aspects) orelse erlang:system_profile() =/= undefined,
    case beamline_nif:start(Settings#{is_profiled => IsProfiled}, Parts) of
        {ok, Confirmed} ->
            Settings#{layout => Confirmed};
        {error, Cause} when Mode =:= trace ->
            beamline_link:warn(Link, fallback, ["is traced by a process, which slows it more, since "
                                                "the tracer NIF could not be loaded: ", Cause, "."]),
            Settings#{backend := bifs};
        {error, _} ->
            Settings#{backend := bifs}
    end;
choose_backend(_, Settings, _) ->
    Settings.

%% All our processes are there before new ones are traced, or they would be traced too.
-spec start(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) -> #run{}.
start(Link, Others, #{mode := Mode, around := Around} = Settings, Parts) ->
    case Mode of
        count -> beamline_counts:check_memory(Settings);
        _ -> ok
    end,
    Bare = hide_cookies(#run{link = Link, settings = Settings,
                             has_nif = map_get(backend, Settings) =:= nif,
                             collector = beamline_collector:start(Link, Settings)}),
    Idle = fun() -> receive {run, Sampler} -> Sampler() end end,
    Samplers = [beamline_guard:start_helper(Idle) || _ <- lists:seq(1, ?SAMPLERS)],
    Scanner = beamline_scanner:start(),
    {Probes, ProbeRecords} = attach_probes(Link, Settings),
    Opened = open_trace(Bare#run{samplers = [Scanner | Samplers], probes = Probes}),
    Holders = [beamline_halt:hold(Link, map_get(int, Parts)) || needs_hold(Opened)],
    Own = Others ++ Holders ++ beamline_guard:helpers(),
    Selection = beamline_select:new(Settings, Own),
    Context = #{link => Link, scanner => Scanner, own => Own,
                traces_everyone => Mode =:= trace andalso beamline_select:is_everyone(Selection)},
    beamline_link:records(Link, beamline_node:describe(Settings, Selection, Own) ++ ProbeRecords),
    Traced = trace(Opened, Selection),
    Jobs = prepare_samplers(Traced, Context, Selection),
    beamline_aspects:trace_system(Settings, tracer(Traced), beamline_collector:pid(Bare#run.collector)),
    case Around of
        none -> open_gate(Traced);
        _ -> ok
    end,
    lists:foreach(fun({Sampler, Job}) -> Sampler ! {run, Job} end,
                  lists:zip(lists:sublist(Samplers, length(Jobs)), Jobs)),
    Traced#run{code_memory = system_memory(Traced), ticked_at = erlang:monotonic_time(),
               deadline = erlang:monotonic_time(millisecond) + map_get(duration, Settings)}.

%% They are asked for again when the node's name changes, which is when distribution starts.
-spec hide_cookies(#run{}) -> #run{}.
hide_cookies(#run{node = Node} = Run) when Node =:= node() ->
    Run;
hide_cookies(#run{has_nif = HasNif} = Run) ->
    Cookies = beamline_node:cookies(),
    lists:foreach(fun beamline_shape:hide/1, Cookies),
    case HasNif of
        true -> lists:foreach(fun beamline_tracer:hide/1, Cookies);
        false -> ok
    end,
    Run#run{node = node()}.

-spec attach_probes(beamline_link:link(), settings()) ->
          {beamline_probes:probes() | undefined, [tuple()]}.
attach_probes(Link, #{probe_command := _} = Settings) ->
    {Probes, Offset} = beamline_probes:attach(Link, Settings),
    {Probes, [{probes, Offset}]};
attach_probes(_, _) ->
    {undefined, []}.

%% What the NIF writes to shared memory outlives the VM. Nothing else does.
-spec needs_hold(#run{}) -> boolean().
needs_hold(#run{settings = #{booting := _, mode := Mode, aspects := Aspects}, has_nif = HasNif}) ->
    IsAllShared = HasNif andalso element(4, beamline_tracer:status()) andalso
        not lists:member(runnable, Aspects),
    Mode =/= sample andalso Mode =/= counters andalso not IsAllShared;
needs_hold(_) ->
    false.

%% Counting has no events, and its tracer only hears of modules that are loaded.
-spec tracer(#run{}) -> beamline_trace:tracer().
tracer(#run{has_nif = true}) -> {beamline_tracer, 0};
tracer(#run{settings = #{mode := count}}) -> self();
tracer(#run{collector = Collector}) -> beamline_collector:pid(Collector).

-spec needs_trace(#run{}) -> boolean().
needs_trace(#run{probes = Probes}) when Probes =/= undefined -> false;
needs_trace(#run{settings = #{mode := sample, around := Around}}) -> Around =/= none;
needs_trace(#run{settings = #{mode := counters, aspects := Aspects}}) -> lists:member(migrations, Aspects);
needs_trace(_) -> true.

-spec open_trace(#run{}) -> #run{}.
open_trace(#run{settings = #{mode := Mode, dropped_kinds := Dropped}} = Run) ->
    case needs_trace(Run) andalso beamline_trace:open(tracer(Run)) of
        {ok, Trace} ->
            case Mode =:= trace andalso not lists:member(run, Dropped) of
                true -> Run#run{trace = Trace, unseen = beamline_unseen:prepare(Trace)};
                false -> Run#run{trace = Trace}
            end;
        busy when Mode =/= counters ->
            throw({refuse, "is being traced by another tool, and before OTP 27 a process can have "
                           "only one tracer. Stop that one, or use --mode sample."});
        _ ->
            Run
    end.

%% Sets the patterns and the flags, and lists who is there.
-spec trace(#run{}, beamline_select:selection()) -> #run{}.
trace(#run{settings = #{mode := counters}, trace = undefined} = Run, _) ->
    Run;
trace(#run{settings = #{mode := counters} = Settings, trace = Trace} = Run, Selection) ->
    Flags = beamline_select:trace_new(Selection, Trace, beamline_aspects:flags(Settings)),
    beamline_select:fold(fun(Pid, _) -> beamline_trace:set(Trace, Pid, true, Flags) end, true, Selection),
    Run;
trace(#run{settings = #{mode := Mode}, trace = Trace} = Run, Selection) when Trace =:= undefined;
                                                                             Mode =:= sample ->
    list_residents(set_patterns(Run), Selection, undefined, {[], []});
trace(#run{settings = #{aspects := Aspects} = Settings, trace = Trace} = Run, Selection) ->
    Patterned = set_patterns(Run),
    _ = lists:member(messages, Aspects) andalso beamline_aspects:trace_senders(Trace),
    case beamline_select:is_everyone(Selection) of
        true -> ok;
        false -> beamline_collector:select(Run#run.collector, fun(Who) -> beamline_trace:is_ours(Trace, Who) end)
    end,
    {_, PortFlags} = Flags = beamline_aspects:flags(Settings),
    list_residents(Patterned, Selection, Trace, {beamline_select:trace_new(Selection, Trace, Flags), PortFlags}).

-spec set_patterns(#run{}) -> #run{}.
set_patterns(#run{trace = undefined} = Run) ->
    Run;
set_patterns(#run{link = Link, trace = Trace, settings = #{mode := Mode} = Settings} = Run) ->
    Patterned = Run#run{patterns = beamline_patterns:start(Trace, Link, Settings)},
    case Mode of
        count -> Patterned#run{counts = beamline_counts:start(Trace)};
        _ -> Patterned
    end.

%% In a command's VM that is still booting, there is nobody whom a question could disturb.
-spec list_residents(#run{}, beamline_select:selection(), beamline_trace:trace() | undefined,
                     beamline_aspects:flags()) -> #run{}.
list_residents(#run{link = Link, settings = Settings, collector = Collector} = Run, Selection, Trace, Flags) ->
    {Await, Choose} = case Run#run.has_nif of
                          true ->
                              {fun beamline_tracer:await_run/1, fun beamline_tracer:choose/1};
                          false ->
                              {fun(Pid) -> beamline_collector:await_run(Collector, Pid) end,
                               fun(Pid) -> beamline_collector:choose(Collector, Pid) end}
                      end,
    Tracing = #{trace => Trace, flags => Flags, await => Await, choose => Choose,
                one_in => map_get(one_in, Settings), may_wake => beamline_node:is_booting(Settings)},
    Residents = beamline_residents:take(Link, Selection, Tracing),
    Run#run{residents = beamline_residents:take_named(map_get(names, Settings), Residents)}.

%% Gives what each sampler is to run.
-spec prepare_samplers(#run{}, context(), beamline_select:selection()) -> [fun(() -> no_return())].
prepare_samplers(#run{settings = Settings, unseen = Unseen} = Run, Context, Selection) ->
    #{mode := Mode, aspects := Aspects, interval := Interval} = Settings,
    Source = Run#run{patterns = undefined, residents = undefined},
    IsOpen = fun() -> is_open(Source) end,
    Has = fun(Aspect) -> lists:member(Aspect, Aspects) end,
    Counters = fun() ->
                       Samples = beamline_samples:prepare(Context, Settings),
                       fun() -> beamline_samples:run(Samples, IsOpen) end
               end,
    Stacks = fun() ->
                     beamline_stacks:prepare(),
                     fun() -> beamline_stacks:run(Context, Selection, IsOpen) end
             end,
    [Counters() || Has(samples)] ++
        [Stacks() || Mode =:= sample] ++
        [fun() -> beamline_sums:run(Context, Settings) end || Has(traffic) orelse Has(migrations)] ++
        [fun() -> beamline_top:run(Context, Interval) end || Has(top)] ++
        [fun() -> beamline_unseen:run(Context, Selection, Unseen) end || Unseen =/= undefined].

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
    {Stop, Events, IsOpen, _, _} = beamline_tracer:status(),
    case beamline_collector:status(Collector) of
        {OtherStop, OtherEvents, _} when Stop =:= none -> {OtherStop, Events + OtherEvents, IsOpen};
        {_, OtherEvents, _} -> {Stop, Events + OtherEvents, IsOpen}
    end.

-spec is_open(#run{}) -> boolean().
is_open(Run) ->
    {Stop, _, IsOpen} = status(Run),
    IsOpen andalso Stop =:= none.

%% The VM keeps call times for each process that has made the call.
-spec system_memory(#run{}) -> integer().
system_memory(#run{settings = #{mode := count}}) ->
    try erlang:memory([system, binary, ets]) of
        [{_, System}, {_, Binary}, {_, Ets}] -> System - Binary - Ets
    catch error:notsup -> 0
    end;
system_memory(_) ->
    0.

-spec loop(#run{}) -> {term(), #run{}}.
loop(#run{settings = #{mode := Mode}} = Run) ->
    Interval = case Mode of
                   counters -> ?SLOW_TICK_MS;
                   _ -> ?TICK_MS
               end,
    _ = erlang:send_after(Interval, self(), tick),
    wait(Run).

-spec wait(#run{}) -> {term(), #run{}}.
wait(Run) ->
    receive
        tick -> tick(Run#run{ticks = Run#run.ticks + 1});
        stop -> {asked, Run};
        shutdown -> {shutdown, Run};
        {'DOWN', _, process, _, Reason} -> {{fault, Reason}, Run};
        Report -> wait(take_report(Report, Run))
    end.

%% What the tracer, or the VM, tells the agent.
-spec take_report(term(), #run{}) -> #run{}.
take_report({module, Module}, #run{patterns = Patterns} = Run) ->
    Run#run{patterns = beamline_patterns:narrow(Module, Patterns)};
take_report({unchosen, Pid}, #run{trace = Trace} = Run) ->
    _ = beamline_trace:set(Trace, Pid, false, [call, return_to]),
    Run;
take_report({lambda, Closure}, #run{link = Link} = Run) ->
    beamline_link:records(Link, beamline_nif:name_fun(Closure)),
    Run;
take_report({described, {Pid, InitialCall, Labels, Location}}, #run{link = Link} = Run) ->
    Process = beamline_census:description(Pid, InitialCall, Labels, Location),
    beamline_link:records(Link, [beamline_census:as_hint(Process)]),
    Run;
take_report({ran, Pid}, #run{residents = Residents} = Run) ->
    Run#run{residents = beamline_residents:ran(Pid, Residents)};
take_report({trace_ts, _, call, {erlang, _, [Module | _]} = Call, _}, #run{counts = Counts} = Run) ->
    Run#run{counts = beamline_counts:see_call(Call, Counts),
            patterns = beamline_patterns:forget(Module, Run#run.patterns)};
take_report(_, Run) ->
    Run.

-spec tick(#run{}) -> {term(), #run{}}.
tick(#run{link = Link, settings = #{max_size := MaxSize, max_memory := MaxMemory}} = Before) ->
    Run = describe_some(check_tracing(hide_cookies(Before))),
    _ = beamline_link:queued_bytes(Link) < ?QUEUE_BYTES andalso drain(Run),
    IsRefresh = Run#run.ticks rem ?TICKS_PER_REFRESH =:= 0,
    {Stop, _, _} = status(Run),
    Limits = [{Stop, Stop =/= none},
              {duration, erlang:monotonic_time(millisecond) >= Run#run.deadline},
              {size, beamline_link:total_bytes(Link) >= MaxSize},
              {memory, beamline_link:queued_bytes(Link) > max(MaxMemory, 2 * ?QUEUE_BYTES)},
              {memory, IsRefresh andalso system_memory(Run) - Run#run.code_memory > MaxMemory}],
    case [Limit || {Limit, true} <- Limits] of
        [Reason | _] -> {Reason, Run};
        [] when IsRefresh -> loop(refresh(Run));
        [] -> loop(Run)
    end.

%% Tracing again would take the processes from the tool that cleared them, so only the counters go
%% on. The events ended at some time since the last tick.
-spec check_tracing(#run{}) -> #run{}.
check_tracing(#run{unseen = undefined} = Run) ->
    Run;
check_tracing(#run{link = Link, unseen = Unseen, ticked_at = Since} = Run) ->
    Now = erlang:monotonic_time(),
    case beamline_unseen:is_cleared(Unseen) of
        true ->
            beamline_link:records(Link, [{cleared, Since, Now}]),
            Run#run{unseen = undefined};
        false ->
            Run#run{ticked_at = Now}
    end.

-spec describe_some(#run{}) -> #run{}.
describe_some(#run{residents = undefined} = Run) -> Run;
describe_some(#run{residents = Residents} = Run) -> Run#run{residents = beamline_residents:describe_some(Residents)}.

-spec refresh(#run{}) -> #run{}.
refresh(#run{link = Link, settings = #{names := Names}, residents = Residents, patterns = Patterns} = Run) ->
    {_, Events, _} = status(Run),
    beamline_link:send(Link, $P, <<Events:64>>),
    garbage_collect(),
    Run#run{residents = unless_undefined(fun() -> beamline_residents:take_named(Names, Residents) end, Residents),
            patterns = unless_undefined(fun() -> beamline_patterns:refresh(Patterns) end, Patterns)}.

-spec unless_undefined(fun(() -> Part), Part | undefined) -> Part | undefined.
unless_undefined(_, undefined) -> undefined;
unless_undefined(Renew, _) -> Renew().

%% Gives whether there was anything.
-spec drain(#run{}) -> boolean().
drain(#run{has_nif = false}) ->
    false;
drain(#run{link = Link}) ->
    Pieces = beamline_tracer:drain(),
    lists:foreach(fun(Piece) -> beamline_link:send(Link, $B, Piece) end, Pieces),
    Pieces =/= [].

-spec finish(term(), #run{}) -> ok.
finish(Noticed, #run{link = Link, collector = Collector, probes = Probes} = Stopping) ->
    {Stop, _, IsOpen} = status(check_tracing(Stopping)),
    _ = Stopping#run.has_nif andalso beamline_tracer:stop(),
    beamline_collector:stop(Collector),
    %% A limit can have been met since the last tick. It is told at once, as a command may halt
    %% before the rest is sent.
    Reason = case Noticed of
                 asked when Stop =/= none -> Stop;
                 _ -> Noticed
             end,
    tell_reason(Link, Reason),
    %% A tracer that stopped itself did so a little earlier, and its last event tells when.
    case IsOpen andalso not lists:member(Reason, [memory, size, rate]) of
        true -> beamline_link:records(Link, [{ended, erlang:monotonic_time()}]);
        false -> ok
    end,
    lists:foreach(fun(Sampler) -> exit(Sampler, kill) end, Stopping#run.samplers),
    _ = Probes =/= undefined andalso beamline_probes:finish(Probes),
    Run = refresh(take_last_reports(Stopping)),
    send_counts(Run),
    beamline_guard:undo(),
    beamline_collector:flush(Collector),
    tell_dropped(describe_some(take_last_reports(Run))),
    drain_rest(Run).

-spec send_counts(#run{}) -> ok.
send_counts(#run{counts = undefined}) ->
    ok;
send_counts(#run{link = Link, trace = Trace, patterns = Patterns, counts = Counts}) ->
    beamline_counts:send(Link, Trace, Patterns, Counts).

%% A fault's stack is given without its arguments, which can hold the node's data.
-spec tell_reason(beamline_link:link(), term()) -> ok.
tell_reason(_, Reason) when Reason =:= asked; Reason =:= shutdown ->
    ok;
tell_reason(Link, {fault, Cause}) ->
    Where = case Cause of
                {_, [{Module, Function, _, _} | _]} -> io_lib:format(" in ~w:~w", [Module, Function]);
                _ -> ""
            end,
    Sentence = beamline_link:text("stopped being recorded, since a process of the agent ended with ~0tP~ts.",
                                  [beamline_shape:reason(Cause), 8, Where]),
    beamline_link:warn(Link, stopped, Sentence);
tell_reason(Link, Limit) ->
    beamline_link:send(Link, $L, atom_to_list(Limit)).

-spec tell_dropped(#run{}) -> ok.
tell_dropped(#run{link = Link, has_nif = HasNif}) ->
    case HasNif andalso beamline_tracer:status() of
        {_, _, _, false, Dropped} when Dropped > 0 ->
            beamline_link:send(Link, $D, <<Dropped:64>>);
        _ ->
            ok
    end.

-spec take_last_reports(#run{}) -> #run{}.
take_last_reports(Run) ->
    receive
        {Tag, _} = Report when Tag =:= lambda; Tag =:= described; Tag =:= ran ->
            take_last_reports(take_report(Report, Run));
        {trace_ts, _, call, _, _} = Report ->
            take_last_reports(take_report(Report, Run))
    after 0 ->
        Run
    end.

-spec drain_rest(#run{}) -> ok.
drain_rest(#run{link = Link} = Run) ->
    case is_pid(whereis(beamline_guard)) andalso drain(Run) of
        true -> beamline_link:flush(Link), drain_rest(Run);
        false -> ok
    end.
