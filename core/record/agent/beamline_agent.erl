%% Runs one recording on a node: sets up what was asked for, keeps to the limits, and sends the
%% rest at the end. docs/protocol.md describes what it sends.
-module(beamline_agent).
-export([run/3]).
-export_type([settings/0, context/0]).

%% As core/record/options/plan.c writes them.
-type settings() :: #{atom() => term()}.

%% What every sampler needs. `own' are the recorder's processes and ports, and `is_open' tells
%% whether anything is to be recorded now.
-type context() :: #{
    link := beamline_link:link(),
    scanner := pid(),
    cost := beamline_cost:cost(),
    own := [pid() | port()],
    selection := beamline_select:selection(),
    lists_processes := boolean(),
    takes_labels := boolean(),
    is_open := fun(() -> boolean())
}.

%% Why a run ended.
-type reason() ::
    asked
    | shutdown
    | refused
    | duration
    | size
    | rate
    | memory
    | {fault, term()}
    | {switch, settings()}.

-define(TICK_MS, 10).
%% With few events to drain, it lets an idle node sleep.
-define(SLOW_TICK_MS, 100).
-define(TICKS_PER_REFRESH, 10).
-define(PULSE_MS, 500).

-record(run, {
    link :: beamline_link:link(),
    settings :: settings(),
    backend :: beamline_backend:backend(),
    tracing :: beamline_tracing:tracing(),
    samplers :: beamline_samplers:samplers(),
    cost :: beamline_cost:cost(),
    budget :: beamline_budget:budget(),
    deadline :: integer(),
    code_memory :: integer(),
    ticks = 0 :: non_neg_integer()
}).

%% After a switch that it cannot make while it runs, it has the guard start another agent.
-spec run(beamline_link:transport(), settings(), beamline_guard:parts()) -> term().
run(Transport, Settings, Parts) ->
    Guard = whereis(beamline_guard),
    _ = monitor(process, Guard),
    _ = process_flag(fullsweep_after, 0),
    #{guests := Guests} = Settings,
    Link = beamline_link:start(Transport, Guests),
    Ways = [Transport | [{relay, Guest} || Guest <- Guests]],
    Own = [Guard, self() | lists:flatmap(fun beamline_link:own_parts/1, Ways)],
    Reason = try_to_record(Link, Own, Settings#{agent => self()}, Parts),
    beamline_guard:undo(),
    case {Reason, Transport} of
        {{switch, _}, _} -> ok;
        %% For Beamline this is a node that goes down.
        {shutdown, {relay, _}} -> ok;
        _ -> beamline_link:send(Link, $E, [])
    end,
    case is_process_alive(Guard) of
        true ->
            beamline_link:flush(Link),
            Guard ! {ended, Reason};
        false ->
            beamline_guard:clean(),
            spawn(beamline_guard, unload, [map_get(modules, Settings)])
    end.

-spec try_to_record(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) ->
    reason().
try_to_record(Link, Own, Settings, Parts) ->
    try
        record(Link, Own, Settings, Parts)
    catch
        throw:{refuse, Cause} ->
            beamline_link:send(Link, $F, beamline_link:text("~ts ~ts", [node(), Cause])),
            refused;
        error:Reason:Stack ->
            Fault = {fault, {Reason, Stack}},
            tell_reason(Link, Fault),
            Fault
    end.

-spec record(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) ->
    reason().
record(Link, Own, #{delay := Delay} = Asked, Parts) ->
    %% Loading them later would put the code server's work in the recording.
    _ = code:ensure_modules_loaded([
        auth,
        binary,
        filename,
        global,
        inet,
        inet_parse,
        io_lib,
        io_lib_format,
        io_lib_pretty,
        maps,
        proplists,
        string,
        unicode
    ]),
    beamline_shape:start(map_get(standard_reasons, Asked)),
    #{backend := Backend, mode := Mode} = Settings = beamline_backend:choose(Link, Asked, Parts),
    Ready = [Backend, node(), erlang:system_info(creation), Mode],
    beamline_link:send(Link, $R, beamline_link:text("~s~n~ts~n~b~n~s", Ready)),
    case Delay of
        0 ->
            Run = start(Link, Own, Settings, Parts),
            release_boot(Settings),
            loop(Run);
        _ ->
            release_boot(Settings),
            case await_start(Link, Delay) of
                start -> loop(start(Link, Own, Settings, Parts));
                stop -> asked
            end
    end.

%% A command's VM waits with its boot until it hears this.
-spec release_boot(settings()) -> ok.
release_boot(#{booting := Booting}) ->
    Booting ! {whereis(beamline_guard), started},
    ok;
release_boot(_) ->
    ok.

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

%% All our processes are there before new ones are traced, or they would be traced too.
-spec start(beamline_link:link(), [pid() | port()], settings(), beamline_guard:parts()) -> #run{}.
start(Link, Others, Asked, Parts) ->
    #{mode := Mode} = Safe = beamline_aspects:leave_out_hazards(Link, Asked),
    case Mode of
        count -> beamline_counts:check_memory(Safe);
        _ -> ok
    end,
    beamline_locks:start(Safe),
    Cost = beamline_cost:new(),
    Idle = beamline_samplers:new(Cost),
    Children = beamline_children:start(Link, Safe),
    Backend = beamline_backend:start(Link, Safe),
    Opened = beamline_tracing:open(Link, Safe, Backend),
    Own = Others ++ hold_at_halt(Link, Safe, Backend, Parts) ++ beamline_guard:helpers(),
    Selection = beamline_select:new(Safe, Own),
    Settings = beamline_sampler:start(Link, Safe, Selection),
    beamline_link:records(Link, beamline_node:describe(Settings, Selection, Own)),
    {Setting, Tracing} =
        beamline_cost:timed(Cost, fun() -> beamline_tracing:start(Selection, Children, Opened) end),
    Context = #{
        link => Link,
        scanner => beamline_samplers:scanner(Idle),
        cost => Cost,
        own => Own,
        selection => Selection,
        lists_processes => Mode =/= counters,
        takes_labels => lists:member(labels, map_get(aspects, Settings)),
        is_open => fun() -> beamline_backend:is_open(Backend) end
    },
    Samplers = beamline_samplers:prepare(Context, Settings, beamline_tracing:unseen(Tracing), Idle),
    beamline_tracing:trace_system(Tracing),
    _ = beamline_cost:take_work(Cost),
    beamline_backend:begin_recording(Settings, Backend),
    beamline_samplers:run(Settings, Samplers),
    #run{
        link = Link,
        settings = Settings,
        backend = Backend,
        tracing = Tracing,
        samplers = Samplers,
        cost = Cost,
        budget = beamline_budget:new(Settings, Setting),
        deadline = erlang:monotonic_time(millisecond) + map_get(duration, Settings),
        code_memory = code_memory(Settings)
    }.

%% What the NIF writes to shared memory outlives a command's VM. For anything else the VM has to
%% wait when it halts. Gives the processes that see to that.
-spec hold_at_halt(
    beamline_link:link(), settings(), beamline_backend:backend(), beamline_guard:parts()
) -> [pid()].
hold_at_halt(Link, #{booting := _, mode := Mode, aspects := Aspects}, Backend, #{int := Beam}) ->
    IsShared =
        beamline_backend:has_shared_memory(Backend) andalso not lists:member(runnable, Aspects),
    HasEvents = Mode =:= trace orelse Mode =:= count,
    IsHeld = (HasEvents andalso not IsShared) orelse lists:member(locks, Aspects),
    [beamline_halt:hold(Link, Beam) || IsHeld];
hold_at_halt(_, _, _, _) ->
    [].

%% The VM keeps call times there, for each process that has made the call.
-spec code_memory(settings()) -> integer().
code_memory(#{mode := count}) ->
    try erlang:memory([system, binary, ets]) of
        [{_, System}, {_, Binary}, {_, Ets}] -> System - Binary - Ets
    catch
        error:notsup -> 0
    end;
code_memory(_) ->
    0.

-spec loop(#run{}) -> reason().
loop(#run{settings = Settings} = Run) ->
    Interval =
        case Settings of
            #{mode := counters} -> ?SLOW_TICK_MS;
            #{mode := sample, around := none} -> ?SLOW_TICK_MS;
            _ -> ?TICK_MS
        end,
    _ = erlang:send_after(Interval, self(), tick),
    wait(Run).

-spec wait(#run{}) -> reason().
wait(#run{tracing = Tracing} = Run) ->
    receive
        tick -> tick(Run#run{ticks = Run#run.ticks + 1});
        stop -> finish(asked, Run);
        shutdown -> finish(shutdown, Run);
        {switch, Settings} -> switch(Settings, end_pause(Run));
        restart -> finish({switch, Run#run.settings}, Run);
        {'DOWN', _, process, _, Reason} -> finish({fault, Reason}, Run);
        Report -> wait(Run#run{tracing = beamline_tracing:take_report(Report, Tracing)})
    end.

%% Aspects and the interval change while it runs, so that the recording has no gap.
-spec switch(settings(), #run{}) -> reason().
switch(Asked, #run{link = Link, settings = Before, tracing = Tracing} = Run) ->
    case beamline_aspects:switch(Link, Asked, Before) of
        {ok, Settings} ->
            beamline_link:records(Link, beamline_node:describe_aspects(Settings)),
            beamline_samplers:switch(Settings, Run#run.samplers),
            Switched = beamline_tracing:switch(Settings, Tracing),
            wait(Run#run{settings = Settings, tracing = Switched});
        restart ->
            finish({switch, Asked}, Run)
    end.

-spec tick(#run{}) -> reason().
tick(#run{backend = Backend, tracing = Tracing, ticks = Ticks, cost = Cost} = Before) ->
    {_, Run} = beamline_cost:timed(Cost, fun() ->
        Before#run{
            backend = beamline_backend:tick(Backend), tracing = beamline_tracing:tick(Tracing)
        }
    end),
    IsRefresh = Ticks rem ?TICKS_PER_REFRESH =:= 0,
    case find_limit(IsRefresh, Run) of
        none when IsRefresh -> loop(refresh(keep_to_budget(Run)));
        none -> loop(keep_to_budget(Run));
        Limit -> finish(Limit, Run)
    end.

-spec keep_to_budget(#run{}) -> #run{}.
keep_to_budget(#run{backend = Backend, cost = Cost, budget = Before} = Run) ->
    #{other := Stacks} = Measured = beamline_backend:take_cost(Backend),
    Costs = Measured#{other := Stacks + beamline_cost:take_work(Cost)},
    beamline_cost:add(Cost, lists:sum(maps:values(Costs))),
    case beamline_budget:spend(Costs, Before) of
        {go_on, Budget} ->
            Run#run{budget = Budget};
        {{pause, Kinds}, Budget} ->
            change(fun beamline_tracing:pause/2, Kinds, Run#run{budget = Budget});
        {resume, Budget} ->
            end_pause(Run#run{budget = Budget})
    end.

-spec end_pause(#run{}) -> #run{}.
end_pause(#run{budget = Budget} = Run) ->
    Kinds = lists:reverse(lists:sort(beamline_budget:paused(Budget))),
    change(fun beamline_tracing:resume/2, Kinds, Run#run{budget = beamline_budget:resume(Budget)}).

-spec change(fun(), [beamline_budget:kind()], #run{}) -> #run{}.
change(Change, Kinds, #run{cost = Cost, budget = Budget} = Run) ->
    {Works, Tracing} = lists:mapfoldl(Change, Run#run.tracing, Kinds),
    beamline_cost:add(Cost, lists:sum(Works)),
    Run#run{tracing = Tracing, budget = beamline_budget:pay_for_switch(lists:sum(Works), Budget)}.

%% The one that has been met. Reading the node's memory is slow, so that is not done at every tick.
-spec find_limit(boolean(), #run{}) -> reason() | none.
find_limit(ReadsMemory, #run{link = Link, settings = Settings} = Run) ->
    #{max_size := MaxSize, max_memory := MaxMemory} = Settings,
    #{stop := Stop} = beamline_backend:status(Run#run.backend),
    Limits = [
        {Stop, Stop =/= none},
        {duration, erlang:monotonic_time(millisecond) >= Run#run.deadline},
        {size, beamline_link:total_bytes(Link) >= MaxSize},
        {memory, beamline_link:holds_more_than(Link, MaxMemory)},
        {memory, ReadsMemory andalso code_memory(Settings) - Run#run.code_memory > MaxMemory}
    ],
    case lists:keyfind(true, 2, Limits) of
        {Limit, true} -> Limit;
        false -> none
    end.

-spec refresh(#run{}) -> #run{}.
refresh(#run{link = Link, backend = Backend, tracing = Tracing} = Run) ->
    #{events := Events} = beamline_backend:status(Backend),
    beamline_link:send(Link, $P, <<Events:64>>),
    garbage_collect(),
    Run#run{tracing = beamline_tracing:refresh(Tracing)}.

-spec finish(reason(), #run{}) -> reason().
finish(Noticed, #run{link = Link, backend = Backend} = Stopping) ->
    Checked = beamline_tracing:check_flags(Stopping#run.tracing),
    #{stop := Stop, is_open := IsOpen} = beamline_backend:status(Backend),
    beamline_backend:stop(Backend),
    %% A limit can have been met since the last tick. It is told at once, as a command may halt
    %% before the rest is sent.
    Reason =
        case Noticed of
            asked when Stop =/= none -> Stop;
            _ -> Noticed
        end,
    tell_reason(Link, Reason),
    beamline_locks:send(Link, Stopping#run.settings),
    %% A tracer that stopped itself did so a little earlier, and its last event tells when.
    case IsOpen andalso not lists:member(Reason, [memory, size, rate]) of
        true -> beamline_link:records(Link, [{ended, erlang:monotonic_time()}]);
        false -> ok
    end,
    beamline_samplers:stop(Stopping#run.samplers),
    beamline_backend:detach(Backend),
    #run{tracing = Tracing} = refresh(Stopping#run{
        tracing = beamline_tracing:take_last_reports(Checked)
    }),
    beamline_tracing:send_counts(Tracing),
    beamline_guard:undo(),
    beamline_backend:flush(Backend),
    beamline_tracing:finish(Tracing),
    beamline_backend:send_rest(Backend),
    Reason.

%% A fault's stack is given without its arguments, which can hold the node's data.
-spec tell_reason(beamline_link:link(), reason()) -> ok.
tell_reason(Link, {fault, Cause}) ->
    Where =
        case Cause of
            {_, [{Module, Function, _, _} | _]} -> io_lib:format(" in ~w:~w", [Module, Function]);
            _ -> ""
        end,
    Format = "stopped being recorded, since a process of the agent ended with ~0tP~ts.",
    beamline_link:warn(
        Link, stopped, beamline_link:text(Format, [beamline_shape:reason(Cause), 8, Where])
    );
tell_reason(Link, Limit) when
    Limit =:= duration; Limit =:= size; Limit =:= rate; Limit =:= memory
->
    beamline_link:send(Link, $L, atom_to_list(Limit));
tell_reason(_, _) ->
    ok.
