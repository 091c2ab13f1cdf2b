%% Connects to nodes. Distribution only says that it could not, so this finds out why.
-module(beamline_reach).
-export([connect/1, refuse/2]).

-type address() :: {string(), inet:port_number()} | epmd.

-define(WAIT_MS, 3000).
-define(NAME_AT, 19).
%% Every capability that OTP 25 to 29 insist on.
-define(HANDSHAKE_FLAGS, 16#1403070F94).

-spec connect(map()) -> [node()].
connect(#{nodes := Named, cookie := Cookie, cookie_source := Source}) ->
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
    [connect(Node, Address, binary_to_atom(Cookie), Source) || {Node, Address} <- Targets].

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

-spec connect(node(), address(), atom(), unicode:chardata()) -> node().
connect(Node, Address, Cookie, Source) ->
    persistent_term:put({beamline_epmd, Node}, Address),
    true = erlang:set_cookie(Node, Cookie),
    case net_kernel:connect_node(Node) of
        true -> Node;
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
    case erl_epmd:port_please(Name, Ip, ?WAIT_MS) of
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
