%% Samples the stacks of the processes that are running or could run, by asking them. It stands in
%% where the NIF's sampler cannot be used.
-module(beamline_stacks).
-export([prepare/1, run/2]).

-define(DEPTH, 64).
-define(INTERVAL_MS, 10).
%% Among many processes it samples less often, so as to take a twentieth of one scheduler at most.
-define(REST_PER_ROUND, 20).
%% A history forgets its beginning, so a process that is still there is described again.
-define(REMEMBERED_NS, 1000000000).

-type described() :: #{pid() => Time :: integer()}.

%% Deeper stacks make the node's exceptions dearer, so they are only for those who ask for samples.
-spec prepare(beamline_agent:settings()) -> ok.
prepare(#{mode := sample, has_history := false}) ->
    Before = erlang:system_flag(backtrace_depth, ?DEPTH),
    beamline_guard:on_end(fun() -> erlang:system_flag(backtrace_depth, Before) end);
prepare(_) ->
    ok.

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(Context, Settings) ->
    loop(Context, Settings, #{}).

-spec loop(beamline_agent:context(), beamline_agent:settings(), described()) -> no_return().
loop(
    #{scanner := Scanner, is_open := IsOpen} = Context,
    Settings,
    Described
) ->
    {Work, Known} =
        case IsOpen() of
            true -> beamline_scanner:run(Scanner, fun() -> sample(Context, Described) end);
            false -> {0, Described}
        end,
    Rest = max(?INTERVAL_MS, ?REST_PER_ROUND * Work div 1000000),
    loop(Context, beamline_samplers:sleep(Rest, Settings), Known).

-spec sample(beamline_agent:context(), described()) -> described().
sample(#{link := Link, selection := Selection, takes_labels := TakesLabels}, Described) ->
    Time = erlang:monotonic_time(),
    case beamline_select:fold(fun add_stack/2, [], Selection) of
        [] ->
            Described;
        Stacks ->
            New = [Pid || {Pid, _} <- Stacks, not is_map_key(Pid, Described)],
            Descriptions = [
                beamline_describe:as_hint(Process)
             || Pid <- New, Process <- beamline_describe:process(Link, Pid, TakesLabels)
            ],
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
