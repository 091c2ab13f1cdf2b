%% Connects to nodes, and sees whether they can be recorded. Distribution
%% only says that it could not, so this finds out why.
-module(beamline_reach).
-export([connect/1, look_again/0, refuse/2]).
-export_type([found/0, state/0]).

%% One that is `taken' is being recorded through another of the same Beamline's gateways.
-type state() ::
    free | taken | {held, Holder :: unicode:chardata()} | {refused, unicode:chardata()}.
-type found() :: [{node(), state()}].
-type address() :: {string(), inet:port_number()} | epmd.

-define(WAIT_MS, 3000).
-define(CALL_MS, 10000).
-define(OLDEST_RELEASE, 25).
%% How often it looks whether an earlier recording has finished clearing up, and how long it waits.
-define(LOOKS, 200).
-define(LOOK_MS, 15).
-define(NAME_AT, 19).
%% Every capability that OTP 25 to 29 insist on.
-define(HANDSHAKE_FLAGS, 16#1403070F94).

%% A node that was named has to be there, unless another gateway may see it.
-spec connect(map()) -> found().
connect(#{nodes := Named, has_other_gateways := HasOthers} = Asked) ->
    Targets = [{complete(Name, Address), Address} || {Name, Address} <- Named],
    Nodes = [Node || {Node, _} <- Targets],
    case Nodes -- lists:usort(Nodes) of
        [Twice | _] -> refuse("~ts is named twice.", [Twice]);
        [] -> ok
    end,
    Domain =
        case lists:partition(fun is_long/1, Nodes) of
            {[Long | _], [Short | _]} ->
                refuse(
                    "~ts has a long name and ~ts a short one, "
                    "and one recording cannot mix the two.",
                    [Long, Short]
                );
            {[], _} ->
                {shortnames, "localhost"};
            {_, []} ->
                {longnames, "127.0.0.1"}
        end,
    start(Domain),
    _ = [
        persistent_term:put({beamline_epmd, Node}, Address)
     || {Node, {_, _} = Address} <- Targets
    ],
    persistent_term:put(?MODULE, Asked#{nodes := Nodes}),
    Found = look_at_all(Nodes, ?LOOKS),
    case [Cause || {_, {refused, Cause}} <- Found] of
        [Cause | _] = Causes when not HasOthers; length(Causes) =:= length(Found) ->
            throw({refuse, Cause});
        _ ->
            Found ++ look_at_all(find_peers(Found) -- Nodes, ?LOOKS)
    end.

%% For those that have joined or come back.
-spec look_again() -> found().
look_again() ->
    #{nodes := Named} = persistent_term:get(?MODULE),
    Known = [{Node, taken} || Node <- nodes(connected)],
    [One || {_, free} = One <- look_at_all(lists:usort(Named ++ find_peers(Known)), 0)].

-spec find_peers(found()) -> [node()].
find_peers(Found) ->
    #{takes_connected := TakesConnected} = persistent_term:get(?MODULE),
    Reached = [Node || TakesConnected, {Node, _} <- Found, lists:member(Node, nodes(connected))],
    lists:usort([
        Peer
     || {ok, Peers} <- erpc:multicall(Reached, erlang, nodes, [], ?WAIT_MS), Peer <- Peers
    ]).

-spec look_at_all([node()], non_neg_integer()) -> found().
look_at_all(Nodes, Looks) ->
    Asked = persistent_term:get(?MODULE),
    Main = self(),
    Pids = [spawn_link(fun() -> Main ! {self(), look_at(Node, Asked, Looks)} end) || Node <- Nodes],
    [
        receive
            {Pid, State} -> {Node, State}
        end
     || {Node, Pid} <- lists:zip(Nodes, Pids)
    ].

-spec look_at(node(), map(), non_neg_integer()) -> state().
look_at(Node, #{cookie := Cookie, cookie_source := Source} = Asked, Looks) ->
    try
        connect(
            Node, persistent_term:get({beamline_epmd, Node}, epmd), binary_to_atom(Cookie), Source
        ),
        check_release(Node, rpc:call(Node, erlang, system_info, [otp_release], ?CALL_MS)),
        find_holder(Node, Asked, Looks)
    catch
        throw:{refuse, Cause} -> {refused, Cause}
    end.

-spec check_release(node(), string() | {badrpc, term()}) -> ok.
check_release(Node, {badrpc, _}) ->
    refuse("~ts does not answer.", [Node]);
check_release(Node, Release) ->
    case list_to_integer(Release) >= ?OLDEST_RELEASE of
        true ->
            ok;
        false ->
            refuse(
                "~ts runs OTP ~s, and recording needs ~b or later. "
                "Make a trace file there instead.",
                [Node, Release, ?OLDEST_RELEASE]
            )
    end.

%% An earlier recording may still be clearing up.
-spec find_holder(node(), map(), non_neg_integer()) -> state().
find_holder(Node, #{holder := Own, can_be_guest := CanBeGuest} = Asked, Looks) ->
    Guard = rpc:call(Node, erlang, whereis, [beamline_guard], ?CALL_MS),
    case is_pid(Guard) andalso rpc:call(Node, beamline_guard, holder, [], ?CALL_MS) of
        false ->
            free;
        {Own, _, _} when map_get(has_other_gateways, Asked); Looks =:= 0 ->
            taken;
        {Holder, Since, true} when CanBeGuest, Holder =/= Own ->
            {held, describe_holder(Holder, Since)};
        _ when Looks > 1 ->
            timer:sleep(?LOOK_MS),
            find_holder(Node, Asked, Looks - 1);
        {Holder, Since, TakesGuests} ->
            Advice = [" With --mode sample you can have its counters and stacks." || TakesGuests],
            refuse("~ts is already being recorded by ~ts.~ts", [
                Node, describe_holder(Holder, Since), Advice
            ]);
        _ ->
            refuse("~ts is already being recorded by Beamline.", [Node])
    end.

-spec describe_holder(binary(), integer()) -> unicode:chardata().
describe_holder(Holder, Since) ->
    [Holder, ", since ", calendar:system_time_to_rfc3339(Since, [{time_designator, $\s}])].

-spec refuse(io:format(), list()) -> no_return().
refuse(Format, Arguments) ->
    throw({refuse, io_lib:format(Format, Arguments)}).

-spec split(node()) -> {string(), string()}.
split(Node) ->
    [Name, Host] = string:split(atom_to_list(Node), "@"),
    {Name, Host}.

-spec is_long(node()) -> boolean().
is_long(Node) ->
    lists:any(fun(Letter) -> Letter =:= $. orelse Letter =:= $: end, element(2, split(Node))).

%% A name with no host is a node on this machine or at its address. It is asked for its full name.
-spec complete(atom(), address()) -> node().
complete(Name, Address) ->
    case lists:member($@, atom_to_list(Name)) of
        true ->
            Name;
        false ->
            {ok, Host} = inet:gethostname(),
            case
                ask_name(locate(list_to_atom(lists:concat([Name, "@localhost"])), Address), Name)
            of
                {ok, Node} -> Node;
                unknown -> list_to_atom(lists:concat([Name, "@", Host]))
            end
    end.

-spec start({shortnames | longnames, string()}) -> ok.
start({Domain, Host}) ->
    Name = list_to_atom(
        lists:concat(["beamline_", os:getpid(), "_", rand:uniform(1 bsl 24), "@", Host])
    ),
    case net_kernel:start(Name, #{name_domain => Domain, dist_listen => false, hidden => true}) of
        {ok, _} ->
            ok;
        {error, Reason} ->
            refuse("Distribution could not be started; check --vm-args. ~0tP.", [Reason, 12])
    end.

-spec connect(node(), address(), atom(), unicode:chardata()) -> ok.
connect(Node, Address, Cookie, Source) ->
    true = erlang:set_cookie(Node, Cookie),
    case net_kernel:connect_node(Node) of
        true -> ok;
        _ -> explain(Node, ask_name(locate(Node, Address), Node), Source)
    end.

-spec explain(node(), {ok, node()} | unknown, unicode:chardata()) -> no_return().
explain(Node, {ok, Node}, Source) ->
    refuse("~ts did not accept the cookie from ~ts.", [Node, Source]);
explain(Node, {ok, Real}, _) ->
    case {is_long(Node), is_long(Real)} of
        {Same, Same} ->
            refuse("The node at ~ts calls itself ~ts; use that name.", [Node, Real]);
        {true, false} ->
            refuse("~ts is a long name, and the node has the short name ~ts; use that.", [
                Node, Real
            ]);
        {false, true} ->
            refuse("~ts is a short name, and the node has the long name ~ts; use that.", [
                Node, Real
            ])
    end;
explain(Node, unknown, Source) ->
    case init:get_argument(proto_dist) of
        {ok, _} ->
            refuse("~ts refused the connection. Check --vm-args, and the cookie from ~ts.", [
                Node, Source
            ]);
        error ->
            refuse(
                "~ts does not answer as a plain node. "
                "If it uses TLS, give its settings with --vm-args.",
                [Node]
            )
    end.

-spec resolve(node(), string()) -> inet:ip_address().
resolve(Node, Host) ->
    Family =
        case init:get_argument(proto_dist) of
            {ok, [["inet6" ++ _]]} -> inet6;
            _ -> inet
        end,
    case inet:getaddr(Host, Family, ?WAIT_MS) of
        {ok, Ip} -> Ip;
        {error, _} -> refuse("~ts cannot be reached: the host ~ts is not known.", [Node, Host])
    end.

-spec locate(node(), address()) -> {inet:ip_address(), inet:port_number()}.
locate(Node, {Host, Port}) ->
    {resolve(Node, Host), Port};
locate(Node, epmd) ->
    {Name, Host} = split(Node),
    Ip = resolve(Node, Host),
    case beamline_epmd:port_please(Name, Ip, ?WAIT_MS) of
        {port, Port, _} -> {Ip, Port};
        _ -> refuse("There is no node ~ts: ~ts.", [Node, list_others(Ip, Host)])
    end.

-spec list_others(inet:ip_address(), string()) -> unicode:chardata().
list_others(Ip, Host) ->
    case erl_epmd:names(Ip) of
        {ok, []} ->
            ["none is running on ", Host];
        {ok, Names} ->
            [Host, " has only ", lists:join(", ", lists:sort([Name || {Name, _} <- Names]))];
        {error, _} ->
            ["no epmd answers on ", Host, ", so give --address if the node runs without one"]
    end.

%% A node tells its name early in the handshake, before any cookie is needed.
-spec ask_name({inet:ip_address(), inet:port_number()}, atom()) -> {ok, node()} | unknown.
ask_name({Ip, Port}, Node) ->
    case gen_tcp:connect(Ip, Port, [binary, {packet, 2}, {active, false}], ?WAIT_MS) of
        {ok, Socket} ->
            Own = list_to_binary(["beamline_", os:getpid(), "@localhost"]),
            _ = gen_tcp:send(Socket, <<
                $N, ?HANDSHAKE_FLAGS:64, 1:32, (byte_size(Own)):16, Own/binary
            >>),
            _Status = gen_tcp:recv(Socket, 0, ?WAIT_MS),
            Answer = gen_tcp:recv(Socket, 0, ?WAIT_MS),
            ok = gen_tcp:close(Socket),
            case Answer of
                {ok, Challenge} when
                    binary_part(Challenge, 0, 1) =:= <<"N">>, byte_size(Challenge) > ?NAME_AT
                ->
                    {ok,
                        binary_to_atom(
                            binary_part(Challenge, ?NAME_AT, byte_size(Challenge) - ?NAME_AT)
                        )};
                _ ->
                    unknown
            end;
        {error, Reason} ->
            refuse("~ts cannot be reached at ~s port ~b: ~s.", [
                Node, inet:ntoa(Ip), Port, inet:format_error(Reason)
            ])
    end.
