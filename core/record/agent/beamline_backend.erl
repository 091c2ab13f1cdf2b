%% Where events come from: the tracer NIF, the collector process, or a tool that reads the VM's
%% probes. The collector is there with each of them, for what only a process can receive.
-module(beamline_backend).
-export([
    choose/3,
    start/2,
    tracer/2,
    collector/1,
    uses_probes/1,
    has_shared_memory/1,
    await_run/2,
    choose_caller/2,
    begin_recording/2,
    set_paused/3,
    take_cost/1,
    status/1,
    is_open/1,
    tick/1,
    stop/1,
    detach/1,
    flush/1,
    send_rest/1
]).
-export_type([backend/0]).

-record(backend, {
    link :: beamline_link:link(),
    has_nif :: boolean(),
    collector :: beamline_collector:collector(),
    probes :: beamline_probes:probes() | undefined,
    %% Until the NIF's sampler has said that it cannot sample them.
    has_waits = true :: boolean(),
    %% The name that the node had when its cookies were last asked for.
    node :: node() | undefined
}).
-opaque backend() :: #backend{}.

%% `stop' is the limit at which it has stopped itself.
-type status() :: #{stop := atom(), events := integer(), is_open := boolean()}.

%% Loads the NIF if that is asked for, and falls back on the BIFs. It also chooses the sampler of
%% stacks: `signals', `questions', `none', or why it cannot be the first.
-spec choose(beamline_link:link(), beamline_agent:settings(), beamline_guard:parts()) ->
    beamline_agent:settings().
choose(Link, #{aspects := Aspects} = Asked, Parts) ->
    Settings = load_nif(Link, Asked, Parts),
    Sampler =
        case {lists:member(stacks, Aspects), Asked, Settings} of
            {false, _, _} -> none;
            {true, _, #{backend := nif}} -> signals_unless(beamline_sampler:test(Settings));
            {true, #{backend := nif}, _} -> {error, "the NIF could not be loaded"};
            {true, _, _} -> questions
        end,
    Settings#{sampler => Sampler}.

-spec signals_unless(ok | {error, string()}) -> signals | {error, string()}.
signals_unless(ok) -> signals;
signals_unless(Error) -> Error.

-spec load_nif(beamline_link:link(), beamline_agent:settings(), beamline_guard:parts()) ->
    beamline_agent:settings().
load_nif(Link, #{mode := Mode, backend := nif, aspects := Aspects} = Settings, Parts) ->
    Derived = #{
        is_profiled => lists:member(runnable, Aspects) orelse erlang:system_profile() =/= undefined,
        sums_migrations => lists:member(migrations, Aspects),
        takes_labels => lists:member(labels, Aspects)
    },
    case beamline_nif:start(maps:merge(Settings, Derived), Parts) of
        {ok, Confirmed} ->
            Settings#{layout => Confirmed};
        {error, Cause} when Mode =:= trace ->
            beamline_link:warn(Link, fallback, [
                "is traced by a process, which slows it more, since "
                "the tracer NIF could not be loaded: ",
                Cause,
                "."
            ]),
            Settings#{backend := bifs};
        {error, _} ->
            Settings#{backend := bifs}
    end;
load_nif(_, Settings, _) ->
    Settings.

-spec start(beamline_link:link(), beamline_agent:settings()) -> backend().
start(Link, #{backend := Name} = Settings) ->
    Backend = hide_cookies(#backend{
        link = Link, has_nif = Name =:= nif, collector = beamline_collector:start(Link, Settings)
    }),
    case Settings of
        #{probe_command := _} -> Backend#backend{probes = beamline_probes:attach(Link, Settings)};
        _ -> Backend
    end.

%% They are asked for again when the node's name changes, which is when distribution starts.
-spec hide_cookies(backend()) -> backend().
hide_cookies(#backend{node = Node} = Backend) when Node =:= node() ->
    Backend;
hide_cookies(#backend{has_nif = HasNif} = Backend) ->
    Cookies = beamline_node:cookies(),
    lists:foreach(fun beamline_shape:hide/1, Cookies),
    case HasNif of
        true -> lists:foreach(fun beamline_tracer:hide/1, Cookies);
        false -> ok
    end,
    Backend#backend{node = node()}.

%% Counting has no events, and its tracer, the caller, only hears of modules that are loaded.
-spec tracer(beamline_agent:settings(), backend()) -> beamline_trace:tracer().
tracer(_, #backend{has_nif = true}) -> {beamline_tracer, 0};
tracer(#{mode := count}, _) -> self();
tracer(_, #backend{collector = Collector}) -> beamline_collector:pid(Collector).

-spec collector(backend()) -> beamline_collector:collector().
collector(#backend{collector = Collector}) -> Collector.

-spec control(backend()) -> beamline_control:control().
control(#backend{collector = Collector}) -> beamline_collector:control(Collector).

-spec uses_probes(backend()) -> boolean().
uses_probes(#backend{probes = Probes}) -> Probes =/= undefined.

%% Whether Beamline reads the events straight from the NIF's memory.
-spec has_shared_memory(backend()) -> boolean().
has_shared_memory(#backend{has_nif = HasNif}) ->
    HasNif andalso map_get(is_shared, beamline_tracer:status()).

%% The agent is told when this process next runs.
-spec await_run(pid(), backend()) -> ok.
await_run(Pid, #backend{has_nif = true}) -> beamline_tracer:await_run(Pid);
await_run(Pid, Backend) -> beamline_control:await_run(Pid, control(Backend)).

%% With --one-in, the calls of this process are kept.
-spec choose_caller(pid(), backend()) -> ok.
choose_caller(Pid, #backend{has_nif = true}) -> beamline_tracer:choose(Pid);
choose_caller(Pid, #backend{collector = Collector}) -> beamline_collector:choose(Collector, Pid).

%% With --around, the tracer itself does that, whenever the function is entered. The record is sent
%% last, since waking another thread can cost this one its core while events are still left out.
-spec begin_recording(beamline_agent:settings(), backend()) -> ok.
begin_recording(#{around := none}, #backend{link = Link, probes = Probes} = Backend) ->
    Now = erlang:monotonic_time(),
    _ = Backend#backend.has_nif andalso beamline_tracer:open_gate(),
    beamline_control:open_gate(control(Backend)),
    beamline_link:records(Link, [{started, Now}]),
    case Probes of
        undefined -> ok;
        _ -> beamline_probes:open_gate(Probes)
    end;
begin_recording(_, _) ->
    ok.

%% The NIF reads the clock before it looks whether to keep an event. So none is later than the
%% start of a pause.
-spec set_paused(beamline_budget:kind(), boolean(), backend()) -> ok.
set_paused(Kind, true, #backend{link = Link} = Backend) ->
    set_nif_paused(Kind, true, Backend),
    beamline_link:records(Link, [
        {paused, Kind, beamline_control:set_paused(Kind, true, control(Backend))}
    ]);
set_paused(Kind, false, #backend{link = Link} = Backend) ->
    Now = beamline_control:set_paused(Kind, false, control(Backend)),
    set_nif_paused(Kind, false, Backend),
    beamline_link:records(Link, [{resumed, Kind, Now}]).

-spec set_nif_paused(beamline_budget:kind(), boolean(), backend()) -> ok.
set_nif_paused(Kind, IsPaused, #backend{has_nif = true}) ->
    beamline_tracer:set_paused(Kind, IsPaused);
set_nif_paused(_, _, _) ->
    ok.

%% Since the last call.
-spec take_cost(backend()) -> beamline_budget:costs().
take_cost(#backend{has_nif = HasNif, collector = Collector}) ->
    {Events, Spans} = beamline_collector:take_cost(Collector),
    {NifEvents, NifSpans, Stacks} =
        case HasNif of
            true -> beamline_tracer:take_cost();
            false -> {0, 0, 0}
        end,
    #{events => Events + NifEvents, spans => Spans + NifSpans, other => Stacks}.

-spec status(backend()) -> status().
status(#backend{probes = Probes}) when Probes =/= undefined ->
    #{stop => none, events => beamline_probes:events(Probes), is_open => true};
status(#backend{has_nif = false} = Backend) ->
    beamline_control:status(control(Backend));
status(Backend) ->
    #{stop := NifStop, events := Events, is_open := IsOpen} = beamline_tracer:status(),
    #{stop := OtherStop, events := OtherEvents} = beamline_control:status(control(Backend)),
    Stop =
        case NifStop of
            none -> OtherStop;
            _ -> NifStop
        end,
    #{stop => Stop, events => Events + OtherEvents, is_open => IsOpen}.

-spec is_open(backend()) -> boolean().
is_open(Backend) ->
    #{stop := Stop, is_open := IsOpen} = status(Backend),
    IsOpen andalso Stop =:= none.

%% While Beamline is slow to read, the events wait in the NIF's memory, which has a limit.
-spec tick(backend()) -> backend().
tick(#backend{link = Link} = Backend) ->
    _ =
        case beamline_link:is_congested(Link) of
            true -> 0;
            false -> drain(Backend)
        end,
    hide_cookies(tend_sampler(Backend)).

-spec tend_sampler(backend()) -> backend().
tend_sampler(#backend{has_nif = false} = Backend) ->
    Backend;
tend_sampler(#backend{link = Link, has_waits = HadWaits} = Backend) ->
    case beamline_sampler:tend() of
        false when HadWaits ->
            beamline_link:warn(
                Link, no_waits, "has no stacks of its waits, since its process table was not found."
            ),
            Backend#backend{has_waits = false};
        _ ->
            Backend
    end.

%% Gives how many pieces there were.
-spec drain(backend()) -> non_neg_integer().
drain(#backend{has_nif = false}) ->
    0;
drain(#backend{link = Link}) ->
    Pieces = beamline_tracer:drain(),
    lists:foreach(fun(Piece) -> beamline_link:send(Link, $B, Piece) end, Pieces),
    length(Pieces).

%% The last four steps of a recording are these, in this order. No event after this one is kept.
-spec stop(backend()) -> ok.
stop(#backend{has_nif = HasNif} = Backend) ->
    case HasNif of
        true -> beamline_tracer:stop();
        false -> ok
    end,
    beamline_control:stop(asked, control(Backend)).

-spec detach(backend()) -> ok.
detach(#backend{probes = undefined}) -> ok;
detach(#backend{probes = Probes}) -> beamline_probes:finish(Probes).

%% Once the trace flags are off.
-spec flush(backend()) -> ok.
flush(#backend{collector = Collector}) -> beamline_collector:flush(Collector).

-spec send_rest(backend()) -> ok.
send_rest(#backend{has_nif = false}) ->
    ok;
send_rest(#backend{link = Link} = Backend) ->
    case beamline_tracer:status() of
        #{is_shared := false, dropped := Dropped} when Dropped > 0 ->
            beamline_link:send(Link, $D, <<Dropped:64>>);
        _ ->
            ok
    end,
    drain_all(Backend).

-spec drain_all(backend()) -> ok.
drain_all(#backend{link = Link} = Backend) ->
    case is_pid(whereis(beamline_guard)) andalso drain(Backend) > 0 of
        true ->
            beamline_link:flush(Link),
            drain_all(Backend);
        false ->
            ok
    end.
