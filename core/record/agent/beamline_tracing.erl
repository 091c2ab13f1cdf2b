%% What a recording has set in the VM's tracing: the flags of processes and ports, and the patterns
%% on functions. It keeps them up as processes and modules come. The agent's process calls all this.
-module(beamline_tracing).
-export([
    open/3,
    start/3,
    unseen/1,
    trace_system/1,
    switch/2,
    pause/2,
    resume/2,
    take_report/2,
    take_last_reports/1,
    tick/1,
    check_flags/1,
    refresh/1,
    send_counts/1,
    finish/1
]).
-export_type([tracing/0]).

%% A part is undefined where the mode has no use for it.
-record(tracing, {
    link :: beamline_link:link(),
    settings :: beamline_agent:settings(),
    backend :: beamline_backend:backend(),
    selection :: beamline_select:selection() | undefined,
    children :: beamline_children:children() | undefined,
    trace :: beamline_trace:trace() | undefined,
    patterns :: beamline_patterns:patterns() | undefined,
    counts :: beamline_counts:counts() | undefined,
    unseen :: beamline_unseen:unseen() | undefined,
    existing :: beamline_existing:existing() | undefined,
    %% Between two bursts.
    known :: beamline_flags:known() | undefined,
    is_cleared = false :: boolean(),
    %% When the flags were last seen to be still set.
    checked_at = erlang:monotonic_time() :: integer()
}).
-opaque tracing() :: #tracing{}.

%% Takes hold of the VM's tracing, but traces nothing yet.
-spec open(beamline_link:link(), beamline_agent:settings(), beamline_backend:backend()) ->
    tracing().
open(Link, #{mode := Mode, dropped_kinds := Dropped} = Settings, Backend) ->
    Tracing = #tracing{link = Link, settings = Settings, backend = Backend},
    IsNeeded = needs_trace(Settings) andalso not beamline_backend:uses_probes(Backend),
    case IsNeeded andalso beamline_trace:open(beamline_backend:tracer(Settings, Backend)) of
        {ok, Trace} ->
            case Mode =:= trace andalso not lists:member(run, Dropped) of
                true -> Tracing#tracing{trace = Trace, unseen = beamline_unseen:prepare(Trace)};
                false -> Tracing#tracing{trace = Trace}
            end;
        busy when Mode =:= trace; Mode =:= count; map_get(around, Settings) =/= none ->
            throw(
                {refuse,
                    "is being traced by another tool, and before OTP 27 a process can have "
                    "only one tracer. Stop that one, or use --mode sample."}
            );
        _ ->
            Tracing
    end.

-spec needs_trace(beamline_agent:settings()) -> boolean().
needs_trace(#{mode := Mode, around := none, aspects := Aspects}) when
    Mode =:= sample; Mode =:= counters
->
    lists:member(migrations, Aspects);
needs_trace(_) ->
    true.

%% Sets the patterns and the flags, and lists who is there.
-spec start(beamline_select:selection(), beamline_children:children(), tracing()) -> tracing().
start(Selection, Children, Tracing) ->
    Started = set_flags(Tracing#tracing{selection = Selection, children = Children}),
    Started#tracing{checked_at = erlang:monotonic_time()}.

-spec set_flags(tracing()) -> tracing().
set_flags(#tracing{settings = #{mode := counters}} = Tracing) ->
    trace_migrations(Tracing);
set_flags(#tracing{settings = #{mode := sample, around := none}} = Tracing) ->
    list_existing(undefined, {[], []}, trace_spans(trace_migrations(Tracing)));
set_flags(#tracing{settings = #{mode := Mode}, trace = Trace} = Tracing) when
    Trace =:= undefined; Mode =:= sample
->
    list_existing(undefined, {[], []}, set_patterns(Tracing));
set_flags(#tracing{settings = Settings, trace = Trace, selection = Selection} = Tracing) ->
    Patterned = set_patterns(Tracing),
    beamline_aspects:trace_senders(Settings, Trace),
    Collector = beamline_backend:collector(Tracing#tracing.backend),
    case beamline_select:is_everyone(Selection) of
        true ->
            ok;
        false ->
            beamline_collector:select(Collector, fun(Who) -> beamline_trace:is_ours(Trace, Who) end)
    end,
    list_existing(
        Trace,
        beamline_select:trace_new(Selection, Trace, beamline_aspects:flags(Settings)),
        Patterned
    ).

-spec trace_migrations(tracing()) -> tracing().
trace_migrations(#tracing{trace = undefined} = Tracing) ->
    Tracing;
trace_migrations(#tracing{settings = Settings, trace = Trace, selection = Selection} = Tracing) ->
    {Flags, _} = beamline_select:trace_new(Selection, Trace, beamline_aspects:flags(Settings)),
    beamline_select:foreach(fun(Pid) -> beamline_trace:set(Trace, Pid, true, Flags) end, Selection),
    Tracing.

%% With no events to trace, the VM's tracing is left alone until there can be spans.
-spec trace_spans(tracing()) -> tracing().
trace_spans(#tracing{patterns = undefined, settings = #{mode := sample} = Settings} = Tracing) ->
    #{aspects := Aspects, span_functions := Functions, span_probes := Marks} = Settings,
    IsWanted =
        lists:member(requests, Aspects) andalso
            (Functions ++ Marks =/= [] orelse is_map_key(booting, Settings) orelse
                erlang:module_loaded(telemetry)),
    case {IsWanted, Tracing#tracing.trace} of
        {false, _} ->
            Tracing;
        {true, undefined} ->
            Tracer = beamline_backend:tracer(Settings, Tracing#tracing.backend),
            set_patterns(Tracing#tracing{trace = beamline_trace:open_for_patterns(Tracer)});
        {true, _} ->
            set_patterns(Tracing)
    end;
trace_spans(Tracing) ->
    Tracing.

-spec set_patterns(tracing()) -> tracing().
set_patterns(#tracing{trace = undefined} = Tracing) ->
    Tracing;
set_patterns(#tracing{link = Link, trace = Trace, settings = Settings} = Tracing) ->
    Patterned = Tracing#tracing{patterns = beamline_patterns:start(Trace, Link, Settings)},
    case Settings of
        #{mode := count} -> Patterned#tracing{counts = beamline_counts:start(Trace)};
        _ -> Patterned
    end.

%% In a command's VM that is still booting, there is nobody whom a question could disturb.
-spec list_existing(beamline_trace:trace() | undefined, beamline_aspects:flags(), tracing()) ->
    tracing().
list_existing(Trace, Flags, #tracing{link = Link, settings = Settings} = Tracing) ->
    Options = #{
        trace => Trace,
        flags => Flags,
        backend => Tracing#tracing.backend,
        one_in => map_get(one_in, Settings),
        may_wake => beamline_node:is_booting(Settings),
        takes_labels => lists:member(labels, map_get(aspects, Settings))
    },
    %% A history of samples would soon forget the list, so it has only those that it meets.
    Existing =
        case Settings of
            #{mode := sample, has_history := true} -> beamline_existing:new(Link, Options);
            _ -> beamline_existing:take(Link, Tracing#tracing.selection, Options)
        end,
    Tracing#tracing{existing = beamline_existing:take_named(map_get(names, Settings), Existing)}.

-spec unseen(tracing()) -> beamline_unseen:unseen() | undefined.
unseen(#tracing{unseen = Unseen}) -> Unseen.

%% Turns on what the VM has only one of, for all processes.
-spec trace_system(tracing()) -> ok.
trace_system(#tracing{settings = #{aspects := Aspects}} = Tracing) ->
    set_system(Aspects, true, Tracing).

-spec set_system([atom()], boolean(), tracing()) -> ok.
set_system(Aspects, IsOn, #tracing{settings = Settings, backend = Backend}) ->
    Tracers = #{
        tracer => beamline_backend:tracer(Settings, Backend),
        profiler => beamline_collector:pid(beamline_backend:collector(Backend))
    },
    lists:foreach(
        fun(Aspect) -> beamline_aspects:set_system(Aspect, IsOn, Settings, Tracers) end, Aspects
    ).

%% Goes on with other aspects. The flags that both have are never off.
-spec switch(beamline_agent:settings(), tracing()) -> tracing().
switch(#{mode := trace, aspects := Aspects} = Settings, #tracing{trace = Trace} = Before) when
    Trace =/= undefined
->
    #tracing{link = Link, selection = Selection, settings = #{aspects := OldAspects} = Old} =
        Before,
    Tracing = Before#tracing{
        settings = Settings, patterns = beamline_patterns:switch(Settings, Before#tracing.patterns)
    },
    beamline_collector:switch(beamline_backend:collector(Before#tracing.backend), Settings),
    set_system(OldAspects -- Aspects, false, Tracing),
    beamline_aspects:trace_senders(Settings, Trace),
    {{OldFlags, OldPortFlags}, {Flags, PortFlags} = New} = {
        beamline_aspects:flags(Old), beamline_aspects:flags(Settings)
    },
    _ = beamline_select:trace_new(Selection, Trace, New),
    case {OldFlags, OldPortFlags} of
        New ->
            ok;
        _ ->
            beamline_select:change_flags(Selection, Trace, Flags -- OldFlags, OldFlags -- Flags),
            beamline_existing:change_port_flags(Link, Selection, Trace, OldPortFlags, PortFlags)
    end,
    set_system(Aspects -- OldAspects, true, Tracing),
    Tracing;
switch(Settings, #tracing{patterns = undefined} = Tracing) ->
    trace_spans(Tracing#tracing{settings = Settings});
switch(Settings, #tracing{patterns = Patterns} = Tracing) ->
    Tracing#tracing{settings = Settings, patterns = beamline_patterns:switch(Settings, Patterns)}.

%% These two give the nanoseconds that the switching took first.
-spec pause(beamline_budget:kind(), tracing()) -> {integer(), tracing()}.
pause(Kind, #tracing{patterns = Patterns, settings = #{mode := Mode}} = Tracing) when
    Patterns =:= undefined; Kind =:= events, Mode =/= trace; Tracing#tracing.is_cleared
->
    {0, Tracing};
pause(spans, #tracing{backend = Backend} = Tracing) ->
    beamline_backend:set_paused(spans, true, Backend),
    set_patterns_paused(spans, true, Tracing);
pause(events, #tracing{backend = Backend, settings = #{aspects := Aspects}} = Tracing) ->
    beamline_backend:set_paused(events, true, Backend),
    beamline_unseen:count_switch(Tracing#tracing.unseen),
    set_system([runnable || lists:member(runnable, Aspects)], false, Tracing),
    {ForPatterns, Unpatterned} = set_patterns_paused(events, true, Tracing),
    {ForFlags, Known} = beamline_flags:turn_off(Tracing#tracing.trace, Tracing#tracing.selection),
    {ForPatterns + ForFlags, Unpatterned#tracing{known = Known}}.

-spec resume(beamline_budget:kind(), tracing()) -> {integer(), tracing()}.
resume(Kind, #tracing{patterns = Patterns, known = Known} = Tracing) when
    Patterns =:= undefined; Kind =:= events, Known =:= undefined; Tracing#tracing.is_cleared
->
    {0, Tracing};
resume(spans, #tracing{backend = Backend} = Tracing) ->
    Resumed = set_patterns_paused(spans, false, Tracing),
    beamline_backend:set_paused(spans, false, Backend),
    Resumed;
resume(
    events, #tracing{settings = #{aspects := Aspects} = Settings, selection = Selection} = Tracing
) ->
    {ForFlags, Existing} = beamline_flags:turn_on(
        Tracing#tracing.link,
        Tracing#tracing.trace,
        {Selection, beamline_select:flags(Selection, beamline_aspects:flags(Settings))},
        Tracing#tracing.known,
        {fun beamline_existing:meet/2, Tracing#tracing.existing}
    ),
    {ForPatterns, Patterned} = set_patterns_paused(events, false, Tracing),
    IsProfiled = lists:member(runnable, Aspects) andalso erlang:system_profile() =:= undefined,
    set_system([runnable || IsProfiled], true, Tracing),
    beamline_unseen:count_switch(Tracing#tracing.unseen),
    beamline_backend:set_paused(events, false, Tracing#tracing.backend),
    {ForPatterns + ForFlags, Patterned#tracing{known = undefined, existing = Existing}}.

-spec set_patterns_paused(beamline_budget:kind(), boolean(), tracing()) -> {integer(), tracing()}.
set_patterns_paused(Kind, IsPaused, #tracing{settings = Settings, patterns = Patterns} = Tracing) ->
    Since = erlang:monotonic_time(),
    Changed = beamline_patterns:set_paused(Kind, IsPaused, Settings, Patterns),
    {erlang:monotonic_time() - Since, Tracing#tracing{patterns = Changed}}.

%% What the tracer, or the VM, tells the agent.
-spec take_report(term(), tracing()) -> tracing().
take_report({module, Module}, #tracing{patterns = Patterns} = Tracing) ->
    Tracing#tracing{patterns = beamline_patterns:narrow(Module, Patterns)};
take_report({loaded, _}, #tracing{patterns = Patterns} = Tracing) ->
    beamline_patterns:set_notes(Patterns),
    Tracing;
take_report({unchosen, Pid}, #tracing{trace = Trace} = Tracing) ->
    _ = beamline_trace:set(Trace, Pid, false, [call, return_to]),
    Tracing;
take_report({lambda, Closure}, #tracing{link = Link} = Tracing) ->
    beamline_link:records(Link, beamline_nif:name_fun(Closure)),
    Tracing;
take_report({described, {Pid, InitialCall, Location}}, #tracing{link = Link} = Tracing) ->
    Process = beamline_describe:description(Pid, InitialCall, Location),
    beamline_link:records(Link, [beamline_describe:as_hint(Process)]),
    beamline_children:look_up(Pid, Tracing#tracing.children),
    Tracing;
take_report({ran, Pid}, #tracing{existing = Existing} = Tracing) ->
    beamline_children:look_up(Pid, Tracing#tracing.children),
    Tracing#tracing{existing = beamline_existing:ran(Pid, Existing)};
take_report({sampled, Pid}, #tracing{selection = Selection} = Tracing) ->
    case beamline_select:has(Pid, Selection) of
        true ->
            beamline_tracer:select(Pid),
            take_report({ran, Pid}, Tracing);
        false ->
            Tracing
    end;
take_report({trace_ts, _, call, {erlang, _, [Module | _]} = Call, _}, Tracing) ->
    Tracing#tracing{
        counts = beamline_counts:see_call(Call, Tracing#tracing.counts),
        patterns = beamline_patterns:forget(Module, Tracing#tracing.patterns)
    };
take_report(_, Tracing) ->
    Tracing.

%% Those that still add to the recording once it has stopped.
-spec take_last_reports(tracing()) -> tracing().
take_last_reports(Tracing) ->
    receive
        {Tag, _} = Report when Tag =:= lambda; Tag =:= described; Tag =:= ran; Tag =:= sampled ->
            take_last_reports(take_report(Report, Tracing));
        {trace_ts, _, call, _, _} = Report ->
            take_last_reports(take_report(Report, Tracing))
    after 0 ->
        Tracing
    end.

-spec tick(tracing()) -> tracing().
tick(Tracing) ->
    describe_some(check_flags(Tracing)).

%% If another tool has cleared the flags, the events ended at some time since the last check.
%% Tracing again would take the processes from that tool, so only the counters go on.
-spec check_flags(tracing()) -> tracing().
check_flags(#tracing{unseen = undefined} = Tracing) ->
    Tracing;
check_flags(#tracing{link = Link, unseen = Unseen, checked_at = Since} = Tracing) ->
    Now = erlang:monotonic_time(),
    case beamline_unseen:is_cleared(Unseen) of
        true ->
            beamline_link:records(Link, [{cleared, Since, Now}]),
            Tracing#tracing{unseen = undefined, is_cleared = true};
        false ->
            Tracing#tracing{checked_at = Now}
    end.

-spec describe_some(tracing()) -> tracing().
describe_some(#tracing{existing = undefined} = Tracing) ->
    Tracing;
describe_some(#tracing{existing = Existing} = Tracing) ->
    Tracing#tracing{existing = beamline_existing:describe_some(Existing)}.

%% Catches up with names that have been registered, and modules that have been loaded.
-spec refresh(tracing()) -> tracing().
refresh(#tracing{existing = Existing, patterns = Patterns} = Tracing) ->
    #{names := Names} = Tracing#tracing.settings,
    Named =
        case Existing of
            undefined -> Tracing;
            _ -> Tracing#tracing{existing = beamline_existing:take_named(Names, Existing)}
        end,
    case Patterns of
        undefined -> trace_spans(Named);
        _ -> Named#tracing{patterns = beamline_patterns:refresh(Patterns)}
    end.

-spec send_counts(tracing()) -> ok.
send_counts(#tracing{counts = undefined}) ->
    ok;
send_counts(#tracing{link = Link, trace = Trace, patterns = Patterns, counts = Counts}) ->
    beamline_counts:send(Link, Trace, Patterns, Counts).

-spec finish(tracing()) -> ok.
finish(Tracing) ->
    _ = describe_some(take_last_reports(Tracing)),
    ok.
