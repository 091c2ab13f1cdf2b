%% What the benchmark holds an import against: OTP's own reader, doing nothing with each record.
%% Prints the number of records and the microseconds taken.
-module(peer_fold).

-export([main/1]).

-spec main([string()]) -> no_return().
main([Path]) ->
    Caller = self(),
    Count = fun(end_of_trace, Records) -> Caller ! {done, Records};
               (_Record, Records) -> Records + 1
            end,
    {Micros, Total} = timer:tc(fun() ->
                                   _ = dbg:trace_client(file, Path, {Count, 0}),
                                   receive {done, Records} -> Records end
                               end),
    io:format("~b ~b~n", [Total, Micros]),
    halt(0).
