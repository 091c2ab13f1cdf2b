%% A hidden node that Beamline starts. It connects to the nodes, puts the agent on each, and passes
%% their frames on. It has a socket to Beamline for each node, from descriptor 3 on, and listens
%% nowhere.
-module(beamline_bridge).
-export([boot/3]).

-define(FIRST_DESCRIPTOR, 3).
-define(CALL_MS, 10000).
-define(CLOCK_ROUNDS, 20).
-define(OLDEST_RELEASE, 25).

-spec boot(gen_tcp:socket(), binary(), pid()) -> no_return().
boot(First, Bundle, _) ->
    ok = logger:set_primary_config(level, none),
    {#{bridge := Targets} = Settings, Parts} = load(Bundle),
    %% A heartbeat that is not read must not hide that Beamline has gone.
    ok = inet:setopts(First, [{active, true}]),
    Boot = self(),
    {_, Monitor} = spawn_monitor(fun() -> Boot ! {connected, connect(Targets)} end),
    Nodes = await_nodes(First, Monitor),
    Sockets = [
        First | [open(?FIRST_DESCRIPTOR + Place) || Place <- lists:seq(1, length(Nodes) - 1)]
    ],
    AgentParts = maps:without([?MODULE, beamline_reach, beamline_epmd], Parts),
    Relays = [
        start_relay(Socket, Node, maps:remove(bridge, Settings), AgentParts)
     || {Socket, Node} <- lists:zip(Sockets, Nodes)
    ],
    lists:foreach(
        fun(Relay) ->
            receive
                {'DOWN', Relay, _, _, _} -> ok
            end
        end,
        Relays
    ),
    halt().

%% The guard is loaded here only to unpack the rest.
-spec load(binary()) -> {beamline_agent:settings(), beamline_guard:parts()}.
load(Bundle) ->
    Entries = [
        {binary_to_atom(Name), Bytes}
     || <<NameSize, Name:NameSize/binary, Size:32, Bytes:Size/binary>> <= Bundle
    ],
    Load = fun(Module) ->
        code:load_binary(Module, "beamline", proplists:get_value(Module, Entries))
    end,
    lists:foreach(Load, [beamline_guard, beamline_reach, beamline_epmd]),
    beamline_guard:unpack(Bundle).

-spec connect(map()) -> {ok, [node()]} | {error, unicode:chardata()}.
connect(Targets) ->
    try
        Nodes = beamline_reach:connect(Targets),
        lists:foreach(fun check/1, Nodes),
        {ok, Nodes}
    catch
        throw:{refuse, Cause} -> {error, Cause}
    end.

-spec await_nodes(gen_tcp:socket(), reference()) -> [node()].
await_nodes(Socket, Monitor) ->
    receive
        {connected, {ok, Nodes}} ->
            Nodes;
        {connected, {error, Cause}} ->
            fail(Socket, Cause),
            halt();
        {'DOWN', Monitor, _, _, _} ->
            fail(Socket, "The connection to the nodes could not be set up."),
            halt();
        {tcp, _, <<"H">>} ->
            await_nodes(Socket, Monitor);
        _StopOrClosed ->
            halt()
    end.

-spec check(node()) -> ok.
check(Node) ->
    case rpc:call(Node, erlang, system_info, [otp_release], ?CALL_MS) of
        {badrpc, _} -> beamline_reach:refuse("~ts does not answer.", [Node]);
        Release -> check_release(Node, list_to_integer(Release))
    end,
    await_free(Node, 200).

-spec check_release(node(), integer()) -> ok.
check_release(_, Release) when Release >= ?OLDEST_RELEASE ->
    ok;
check_release(Node, Release) ->
    beamline_reach:refuse(
        "~ts runs OTP ~b, and recording needs ~b or later. "
        "Make a trace file there instead.",
        [Node, Release, ?OLDEST_RELEASE]
    ).

%% An earlier recording may still be clearing up.
-spec await_free(node(), non_neg_integer()) -> ok.
await_free(Node, 0) ->
    beamline_reach:refuse("~ts is already being recorded by Beamline.", [Node]);
await_free(Node, Attempts) ->
    case rpc:call(Node, erlang, whereis, [beamline_guard], ?CALL_MS) of
        Guard when is_pid(Guard) ->
            timer:sleep(15),
            await_free(Node, Attempts - 1);
        _ ->
            ok
    end.

-spec open(pos_integer()) -> gen_tcp:socket().
open(Descriptor) ->
    {ok, Socket} = gen_tcp:fdopen(Descriptor, [local, binary, {packet, 4}, {active, true}]),
    Socket.

-spec fail(gen_tcp:socket(), unicode:chardata()) -> ok.
fail(Socket, Cause) ->
    send(Socket, [$F, unicode:characters_to_binary(Cause)]).

-spec send(gen_tcp:socket(), iodata()) -> ok.
send(Socket, Frame) ->
    case gen_tcp:send(Socket, Frame) of
        ok -> ok;
        {error, _} -> erlang:halt(0, [{flush, false}])
    end.

-spec start_relay(gen_tcp:socket(), node(), beamline_agent:settings(), beamline_guard:parts()) ->
    reference().
start_relay(Socket, Node, Settings, Parts) ->
    {Relay, Monitor} = spawn_monitor(fun() -> attach(Socket, Node, Settings, Parts) end),
    ok = gen_tcp:controlling_process(Socket, Relay),
    Monitor.

-spec attach(gen_tcp:socket(), node(), beamline_agent:settings(), beamline_guard:parts()) -> ok.
attach(Socket, Node, Settings, AllParts) ->
    send(Socket, [$T, term_to_binary([measure_clock(Node)])]),
    {Beam, Parts} = maps:take(beamline_guard, AllParts),
    case load_guard(Node, Beam) of
        true ->
            {Guard, _} = spawn_monitor(Node, beamline_guard, attach, [self(), Settings, Parts]),
            relay(Socket, Guard);
        false ->
            fail(
                Socket,
                io_lib:format(
                    "~ts cannot load Beamline's agent, which was compiled by a later "
                    "release of OTP.",
                    [Node]
                )
            )
    end,
    gen_tcp:close(Socket).

%% An earlier recording may have left it there.
-spec load_guard(node(), binary()) -> boolean().
load_guard(Node, Beam) ->
    Theirs = rpc:call(Node, erlang, get_module_info, [beamline_guard, md5], ?CALL_MS),
    Theirs =:= beamline_guard:module_info(md5) orelse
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
-spec relay(gen_tcp:socket(), pid()) -> ok.
relay(Socket, Guard) ->
    receive
        {frame, Sender, Frame} ->
            send(Socket, Frame),
            _ = erlang:send(Sender, {passed_on, byte_size(Frame)}, [noconnect, nosuspend]),
            relay(Socket, Guard);
        {tcp, _, <<"C", Text/binary>>} ->
            Settings = maps:remove(bridge, beamline_guard:parse_settings(Text)),
            _ = erlang:send(Guard, {switch, Settings}, [noconnect]),
            relay(Socket, Guard);
        {tcp, _, Command} ->
            _ = erlang:send(Guard, {tcp, bridge, Command}, [noconnect, nosuspend]),
            relay(Socket, Guard);
        {'DOWN', _, process, Guard, busy} ->
            fail(
                Socket, io_lib:format("~ts is already being recorded by Beamline.", [node(Guard)])
            );
        _DownOrClosed ->
            ok
    end.
