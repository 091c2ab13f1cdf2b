%% The bridge's process for one node: puts the agent on it, and passes its frames on. Where a
%% flight recorder holds the node, it can ask for copies of that one's frames instead, as a guest.
-module(beamline_relay).
-export([run/5]).

-type way() :: {beamline_pipe:pipe(), beamline_pipe:channel()}.

-define(CALL_MS, 10000).
-define(CLOCK_ROUNDS, 20).
-define(MOST_FRAMES_BEHIND, 5000).

%% It exits with `gave_up' if trying the node again soon would be of no use.
-spec run(
    way(),
    {node(), beamline_reach:state()},
    map(),
    beamline_agent:settings(),
    beamline_guard:parts()
) -> ok.
run(_, {_, taken}, _, _, _) ->
    ok;
run(Way, {Node, State}, #{measures_clocks := MeasuresClocks}, Settings, Parts) ->
    beamline_pipe:send(Way, [$N, atom_to_binary(Node)]),
    case State of
        {refused, Cause} ->
            fail(Way, "~ts", [Cause]);
        _ when MeasuresClocks ->
            beamline_pipe:send(Way, [$T, term_to_binary([measure_clock(Node)])]);
        _ ->
            ok
    end,
    case State of
        {held, Holder} -> join(Way, Node, Holder, Settings);
        _ -> attach(Way, Node, Settings, Parts)
    end.

-spec fail(way(), io:format(), list()) -> no_return().
fail(Way, Format, Arguments) ->
    beamline_pipe:send(Way, [$F, unicode:characters_to_binary(io_lib:format(Format, Arguments))]),
    exit(gave_up).

-spec attach(way(), node(), beamline_agent:settings(), beamline_guard:parts()) -> ok.
attach(Way, Node, Settings, AllParts) ->
    {Beam, Parts} = maps:take(beamline_guard, AllParts),
    case load_guard(Node, Beam) of
        true ->
            {Guard, _} = spawn_monitor(Node, beamline_guard, attach, [self(), Settings, Parts]),
            relay(Way, Guard, normal);
        false ->
            fail(
                Way,
                "~ts cannot load Beamline's agent, which was compiled by a later release of OTP.",
                [Node]
            )
    end.

%% An earlier recording may have left it there, and another gateway may be loading it.
-spec load_guard(node(), binary()) -> boolean().
load_guard(Node, Beam) ->
    IsThere = fun() ->
        rpc:call(Node, erlang, get_module_info, [beamline_guard, md5], ?CALL_MS) =:=
            beamline_guard:module_info(md5)
    end,
    IsThere() orelse
        rpc:call(Node, code, load_binary, [beamline_guard, "beamline", Beam], ?CALL_MS) =:=
            {module, beamline_guard}.

%% What to add to the node's clock, and how far that can be wrong, by the fastest round trip.
-spec measure_clock(node()) -> {clock, Offset :: integer(), Error :: integer()}.
measure_clock(Node) ->
    {Trip, Offset} = lists:min([ask_time(Node) || _ <- lists:seq(1, ?CLOCK_ROUNDS)]),
    {clock, Offset, Trip div 2 + 1}.

-spec ask_time(node()) -> {Trip :: integer(), Offset :: integer()}.
ask_time(Node) ->
    Sent = os:system_time(nanosecond),
    Theirs = erpc:call(Node, erlang, system_time, [nanosecond], ?CALL_MS),
    Back = os:system_time(nanosecond),
    {Back - Sent, (Sent + Back) div 2 - Theirs}.

%% A Beamline that hangs holds up this process, and so the heartbeats that keep the lease.
-spec relay(way(), pid(), normal | gave_up) -> ok.
relay(Way, Guard, Ending) ->
    receive
        {frame, Sender, Frame} ->
            beamline_pipe:send(Way, Frame),
            _ = erlang:send(Sender, {passed_on, byte_size(Frame)}, [noconnect]),
            case lists:member(binary:first(Frame), "EF") of
                true -> relay(Way, Guard, gave_up);
                false -> relay(Way, Guard, Ending)
            end;
        {switch, _} = Switch ->
            _ = erlang:send(Guard, Switch, [noconnect]),
            relay(Way, Guard, Ending);
        {heartbeat, Heartbeat} ->
            _ = erlang:send(Guard, {tcp, bridge, Heartbeat}, [noconnect, nosuspend]),
            relay(Way, Guard, Ending);
        {'DOWN', _, process, Guard, busy} ->
            fail(Way, "~ts is already being recorded by Beamline.", [node(Guard)]);
        {'DOWN', _, process, Guard, _} ->
            exit(Ending)
    end.

-spec join(way(), node(), unicode:chardata(), beamline_agent:settings()) -> ok.
join(Way, Node, Holder, #{duration := Duration} = Settings) ->
    _ = monitor(process, {beamline_guard, Node}),
    {beamline_guard, Node} ! {join, self()},
    warn(Way, guest, ["is held by ", Holder, ". This recording has what that one takes."]),
    follow(Way, erlang:monotonic_time(millisecond) + Duration, Settings, 0).

%% The holder's agent starts anew for each guest, and only a history can have more than one run.
-spec follow(way(), integer(), beamline_agent:settings(), Runs :: non_neg_integer()) -> ok.
follow(Way, Deadline, #{has_history := HasHistory} = Settings, Runs) ->
    IsBehind = element(2, process_info(self(), message_queue_len)) > ?MOST_FRAMES_BEHIND,
    IsOver = erlang:monotonic_time(millisecond) >= Deadline,
    receive
        _ when IsBehind ->
            warn(Way, node_lost, "sent more than could be passed on, so its part ends early."),
            beamline_pipe:send(Way, <<"E">>);
        {frame, _, Frame} ->
            case binary:first(Frame) of
                Type when Type =:= $R, Runs > 0, not HasHistory; Type =:= $E ->
                    warn(Way, node_lost, "was let go by its holder, so its part ends early."),
                    beamline_pipe:send(Way, <<"E">>);
                Type ->
                    beamline_pipe:send(Way, Frame),
                    follow(Way, Deadline, Settings, Runs + length([Type || Type =:= $R]))
            end;
        {heartbeat, Heartbeat} when Heartbeat =:= <<"S">>; IsOver ->
            beamline_pipe:send(Way, <<"E">>);
        {'DOWN', _, _, _, _} ->
            ok;
        _HeartbeatOrSwitch ->
            follow(Way, Deadline, Settings, Runs)
    end.

-spec warn(way(), atom(), unicode:chardata()) -> ok.
warn(Way, Code, Sentence) ->
    beamline_pipe:send(Way, [$W, atom_to_list(Code), $\n, unicode:characters_to_binary(Sentence)]).
