%% What is summed on the node and sent at each interval: traffic to other nodes, and migrations.
-module(beamline_sums).
-export([run/2]).

-type totals() :: #{{node(), pid() | port()} => {Signals :: integer(), Bytes :: integer()}}.

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(#{link := Link, own := Own}, Settings) ->
    loop(Link, Settings, Own, totals(Settings, Own)).

-spec loop(beamline_link:link(), beamline_agent:settings(), [pid() | port()], totals()) -> no_return().
loop(Link, #{interval := Interval, aspects := Aspects} = Settings, Own, Before) ->
    receive after Interval -> ok end,
    Totals = totals(Settings, Own),
    Time = erlang:monotonic_time(),
    Traffic = [{Node, Signals - SignalsBefore, Bytes - BytesBefore} ||
                  {{Node, _} = Connection, {Signals, Bytes}} <- maps:to_list(Totals),
                  {SignalsBefore, BytesBefore} <- [maps:get(Connection, Before, {0, 0})], Signals > SignalsBefore],
    beamline_link:records(Link, [{traffic, Time, Interval, Traffic} || lists:member(traffic, Aspects)] ++
                              [{migrations, Time, Interval, beamline_tracer:migrations()} || lists:member(migrations, Aspects)]),
    loop(Link, Settings, Own, Totals).

%% The VM counts these anyway, so reading them costs the senders nothing.
-spec totals(beamline_agent:settings(), [pid() | port()]) -> totals().
totals(#{aspects := Aspects}, Own) ->
    maps:from_list([{Connection, Sent} || lists:member(traffic, Aspects),
                                          {Node, Controller} = Connection <- erlang:system_info(dist_ctrl),
                                          not lists:member(Controller, Own), Sent <- sent(Node, Controller)]).

%% Empty for a connection that has just closed. Over TLS the bytes are not known.
-spec sent(node(), pid() | port()) -> [{integer(), integer()}].
sent(_, Port) when is_port(Port) ->
    [{Signals, Bytes} || {ok, [{send_cnt, Signals}, {send_oct, Bytes}]} <- [inet:getstat(Port, [send_cnt, send_oct])]];
sent(Node, _) ->
    [{Signals, 0} || {ok, Signals} <- [net_kernel:node_info(Node, out)]].
