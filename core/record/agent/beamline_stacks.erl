%% Samples the stacks of the processes that are running or could run.
-module(beamline_stacks).
-export([prepare/0, run/2]).

-define(DEPTH, 64).
-define(INTERVAL_MS, 10).
%% Among many processes it samples less often, so as to take a twentieth of one scheduler at most.
-define(REST_PER_ROUND, 20).
%% A history forgets its beginning, so a process that is still there is described again.
-define(REMEMBERED_NS, 1000000000).

-type described() :: #{pid() => Time :: integer()}.

-spec prepare() -> ok.
prepare() ->
    Before = erlang:system_flag(backtrace_depth, ?DEPTH),
    beamline_guard:on_end(fun() -> erlang:system_flag(backtrace_depth, Before) end).

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(Context, Settings) ->
    loop(Context, Settings, #{}).

-spec loop(beamline_agent:context(), beamline_agent:settings(), described()) -> no_return().
loop(
    #{link := Link, scanner := Scanner, selection := Selection, is_open := IsOpen} = Context,
    Settings,
    Described
) ->
    {Work, Known} =
        case IsOpen() of
            true -> beamline_scanner:run(Scanner, fun() -> sample(Link, Selection, Described) end);
            false -> {0, Described}
        end,
    Rest = max(?INTERVAL_MS, ?REST_PER_ROUND * Work div 1000000),
    loop(Context, beamline_samplers:sleep(Rest, Settings), Known).

-spec sample(beamline_link:link(), beamline_select:selection(), described()) -> described().
sample(Link, Selection, Described) ->
    Time = erlang:monotonic_time(),
    case beamline_select:fold(fun add_stack/2, [], Selection) of
        [] ->
            Described;
        Stacks ->
            New = [Pid || {Pid, _} <- Stacks, not is_map_key(Pid, Described)],
            Descriptions = lists:flatmap(fun(Pid) -> beamline_describe:process(Link, Pid) end, New),
            beamline_link:records(Link, Descriptions ++ [{stacks, Time, Stacks}]),
            Recent = maps:filter(fun(_, Since) -> Time - Since < ?REMEMBERED_NS end, Described),
            maps:merge(Recent, maps:from_keys(New, Time))
    end.

%% The status is read first on its own, which wakes nobody.
-spec add_stack(pid(), [{pid(), [mfa()]}]) -> [{pid(), [mfa()]}].
add_stack(Pid, Stacks) ->
    case
        is_active(process_info(Pid, status)) andalso
            process_info(Pid, [status, current_stacktrace])
    of
        [{_, Status}, {_, [_ | _] = Trace}] when Status =/= waiting, Status =/= suspended ->
            [{Pid, [{Module, Function, Arity} || {Module, Function, Arity, _} <- Trace]} | Stacks];
        _ ->
            Stacks
    end.

-spec is_active({status, atom()} | undefined) -> boolean().
is_active({status, Status}) -> lists:member(Status, [running, runnable, garbage_collecting]);
is_active(undefined) -> false.
