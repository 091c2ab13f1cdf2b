%% The two ends of each TCP socket, as the label of its port. It looks for new
%% sockets as often as takes a five-hundredth of one scheduler.
-module(beamline_peers).
-export([run/2]).

-define(SHORTEST_INTERVAL_MS, 100).
-define(REST_PER_LOOK, 500).
-define(MOST_ASKED_AT_ONCE, 200).

-type known() :: #{port() => {listens, inet:port_number()} | other}.

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(Context, Settings) ->
    loop(Context, Settings, #{}).

-spec loop(beamline_agent:context(), beamline_agent:settings(), known()) -> no_return().
loop(#{scanner := Scanner} = Context, Before, Known) ->
    Settings = beamline_samplers:await_aspect([ports], Before),
    {Work, Next} = beamline_scanner:run(Scanner, fun() -> look(Context, Known) end),
    Rest = max(?SHORTEST_INTERVAL_MS, ?REST_PER_LOOK * Work div 1000000),
    loop(Context, beamline_samplers:sleep(Rest, Settings), Next).

%% A socket is one that was accepted if its own port number is being listened on.
-spec look(beamline_agent:context(), known()) -> known().
look(#{link := Link, selection := Selection}, Before) ->
    Ports = beamline_select:ports(Selection),
    New = lists:sublist(
        lists:sort([Port || Port <- Ports, not is_map_key(Port, Before)]), ?MOST_ASKED_AT_ONCE
    ),
    Ends = [{Port, ends(Port)} || Port <- New],
    Known = maps:merge(
        maps:with(Ports, Before),
        maps:from_list([{Port, kind(Found)} || {Port, Found} <- Ends, Found =/= unconnected])
    ),
    Listened = [Number || {listens, Number} <- maps:values(Known)],
    beamline_link:records(Link, [
        {event, early, undefined, {Port, label, spell(lists:member(Own, Listened), Own, Peer)}}
     || {Port, {Own, Peer}} <- Ends
    ]),
    Known.

-spec kind(term()) -> {listens, inet:port_number()} | other.
kind({Own, listens}) -> {listens, Own};
kind(_) -> other.

%% Its own port number and the peer's address.
-spec ends(port()) ->
    {inet:port_number(), listens | {inet:ip_address(), inet:port_number()}} | unconnected | none.
ends(Port) ->
    try
        erlang:port_info(Port, name) =:= {name, "tcp_inet"} andalso
            {prim_inet:sockname(Port), prim_inet:peername(Port)}
    of
        {{ok, {_, Own}}, {ok, {Address, _} = Peer}} when is_tuple(Address) ->
            {Own, Peer};
        {{ok, {Address, Own}}, {error, _}} when is_tuple(Address) ->
            case is_listening(prim_inet:getstatus(Port)) of
                true -> {Own, listens};
                false -> unconnected
            end;
        {{error, _}, _} ->
            unconnected;
        _ ->
            none
    catch
        error:_ -> none
    end.

-spec is_listening({ok, [atom()]} | {error, term()}) -> boolean().
is_listening({ok, Status}) -> lists:member(listen, Status);
is_listening({error, _}) -> false.

-spec spell(
    WasAccepted :: boolean(), inet:port_number(), listens | {inet:ip_address(), inet:port_number()}
) -> binary().
spell(_, Own, listens) -> beamline_link:text("listening on :~b", [Own]);
spell(true, Own, Peer) -> beamline_link:text("from ~s to :~b", [address(Peer), Own]);
spell(false, Own, Peer) -> beamline_link:text("~s from :~b", [address(Peer), Own]).

-spec address({inet:ip_address(), inet:port_number()}) -> binary().
address({{_, _, _, _} = Address, Number}) ->
    beamline_link:text("~s:~b", [inet:ntoa(Address), Number]);
address({Address, Number}) ->
    beamline_link:text("[~s]:~b", [inet:ntoa(Address), Number]).
