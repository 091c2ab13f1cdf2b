%% What is summed on the node and sent at each interval: traffic to other nodes, and migrations.
-module(beamline_sums).
-export([run/2]).

-type connection() :: {node(), Controller :: pid() | port()}.
-type totals() :: #{connection() => {Signals :: integer(), Bytes :: integer()}}.

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(#{own := Own} = Context, Before) ->
    loop(Context, beamline_samplers:await_aspect([traffic, migrations], Before), totals(Own)).

%% A switch takes effect when the interval is over, so that every sum is of a whole one.
-spec loop(beamline_agent:context(), beamline_agent:settings(), totals()) -> no_return().
loop(
    #{link := Link, own := Own} = Context,
    #{interval := Interval, aspects := Aspects} = Settings,
    Before
) ->
    receive
    after Interval -> ok
    end,
    Totals = totals(Own),
    Time = erlang:monotonic_time(),
    Sum = fun
        (traffic) -> [{traffic, Time, Interval, traffic(Before, Totals)}];
        (migrations) -> [{migrations, Time, Interval, beamline_tracer:migrations()}];
        (_) -> []
    end,
    case lists:flatmap(Sum, Aspects) of
        [] ->
            run(Context, Settings);
        Records ->
            beamline_link:records(Link, Records),
            loop(Context, beamline_samplers:sleep(0, Settings), Totals)
    end.

-spec traffic(totals(), totals()) -> [{node(), Signals :: integer(), Bytes :: integer()}].
traffic(Before, After) ->
    Subtract = fun({{Node, _} = Connection, {Signals, Bytes}}) ->
        case maps:get(Connection, Before, {0, 0}) of
            {Earlier, _} when Earlier >= Signals -> false;
            {Earlier, EarlierBytes} -> {true, {Node, Signals - Earlier, Bytes - EarlierBytes}}
        end
    end,
    lists:filtermap(Subtract, maps:to_list(After)).

%% The VM counts these anyway, so reading them costs the senders nothing.
-spec totals([pid() | port()]) -> totals().
totals(Own) ->
    Connections = [
        Connection
     || {_, Controller} = Connection <- erlang:system_info(dist_ctrl),
        not lists:member(Controller, Own)
    ],
    maps:from_list(lists:filtermap(fun read_sent/1, Connections)).

%% False for a connection that has just closed. Over TLS the bytes are not known.
-spec read_sent(connection()) -> {true, {connection(), {integer(), integer()}}} | false.
read_sent({_, Port} = Connection) when is_port(Port) ->
    case inet:getstat(Port, [send_cnt, send_oct]) of
        {ok, [{send_cnt, Signals}, {send_oct, Bytes}]} -> {true, {Connection, {Signals, Bytes}}};
        _ -> false
    end;
read_sent({Node, _} = Connection) ->
    case net_kernel:node_info(Node, out) of
        {ok, Signals} -> {true, {Connection, {Signals, 0}}};
        _ -> false
    end.
