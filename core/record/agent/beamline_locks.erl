%% The counters of a lock-counting VM, from the start of a recording to its end.
-module(beamline_locks).
-export([start/1, send/2]).

-define(LOCKS_IN_A_RECORD, 500).

-spec start(beamline_agent:settings()) -> ok.
start(#{aspects := Aspects}) ->
    case {lists:member(locks, Aspects), erlang:system_info(lock_counting)} of
        {false, _} ->
            ok;
        {true, true} ->
            erts_debug:lcnt_clear();
        {true, false} ->
            throw(
                {refuse,
                    "does not count its locks. Build OTP with ./configure --enable-lock-counter, "
                    "and start the node with -emu_type lcnt. Without --with locks, Beamline still "
                    "finds contention in its samples."}
            )
    end.

-spec send(beamline_link:link(), beamline_agent:settings()) -> ok.
send(Link, #{aspects := Aspects}) ->
    case lists:member(locks, Aspects) of
        true ->
            Locks = proplists:get_value(locks, erts_debug:lcnt_collect()),
            Rows = [{Class, Id, tried_sites(Sites)} || {Class, Id, _, Sites} <- Locks],
            send_rows(Link, erlang:monotonic_time(), [Row || {_, _, [_ | _]} = Row <- Rows]);
        false ->
            ok
    end.

-spec tried_sites(list()) -> [tuple()].
tried_sites(Sites) ->
    [
        {Tries, Collisions, Seconds * 1000000000 + Nanoseconds, Histogram}
     || {_, {Tries, Collisions, {Seconds, Nanoseconds, _}}, Histogram} <- Sites, Tries > 0
    ].

-spec send_rows(beamline_link:link(), integer(), [tuple()]) -> ok.
send_rows(Link, Time, Rows) ->
    try lists:split(?LOCKS_IN_A_RECORD, Rows) of
        {First, Rest} ->
            beamline_link:records(Link, [{locks, Time, First}]),
            send_rows(Link, Time, Rest)
    catch
        error:badarg -> beamline_link:records(Link, [{locks, Time, Rows}])
    end.
