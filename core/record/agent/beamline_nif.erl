%% Loads the tracer NIF, or takes the one that an earlier recording left, and starts it.
-module(beamline_nif).
-export([start/2, name_fun/1]).

-define(RELEASE_RETRY_MS, 5).
-define(RELEASE_ATTEMPTS, 200).

%% Gives what the self-test confirmed of the VM's private layout.
-spec start(beamline_agent:settings(), beamline_guard:parts()) ->
    {ok, [atom()]} | {error, string()}.
start(Settings, Parts) ->
    case ensure_loaded(Parts) of
        ok ->
            beamline_guard:on_end({last, fun release/0}),
            release(),
            Confirmed = beamline_layout:test(),
            case beamline_tracer:start(Settings) of
                true -> {ok, Confirmed};
                false -> {error, "there is no memory for its buffers"}
            end;
        Error ->
            Error
    end.

-spec ensure_loaded(beamline_guard:parts()) -> ok | {error, string()}.
ensure_loaded(#{library := Library, beamline_tracer := Beam}) ->
    Version = binary:decode_unsigned(binary:part(erlang:md5(Library), 0, 7)),
    Folders = [
        Folder
     || Folder <- [os:getenv("TMPDIR"), "/tmp", "/dev/shm", "."],
        is_list(Folder),
        Folder =/= ""
    ],
    try beamline_tracer:version() of
        Version ->
            ok;
        _ ->
            _ = code:purge(beamline_tracer),
            _ = code:delete(beamline_tracer),
            _ = code:purge(beamline_tracer),
            {module, _} = code:load_binary(beamline_tracer, "beamline", Beam),
            load(Folders, Library, Version, "no folder could be written to")
    catch
        error:not_loaded ->
            %% Another version of the module may still have its library.
            case erlang:check_old_code(beamline_tracer) of
                true ->
                    _ = code:purge(beamline_tracer),
                    ok;
                false ->
                    ok
            end,
            load(Folders, Library, Version, "no folder could be written to")
    end.

%% The library has to be a file for a moment, in the first folder that lets programs run from it.
-spec load([string()], binary(), integer(), string()) -> ok | {error, string()}.
load([], _, _, Cause) ->
    {error, Cause};
load([Parent | Others], Library, Version, Cause) ->
    Folder = lists:concat([
        Parent, "/beamline-", os:getpid(), "-", erlang:unique_integer([positive])
    ]),
    case prim_file:make_dir(Folder) =:= ok andalso load_from(Folder, Library, Version) of
        ok -> ok;
        {error, {_, Text}} -> load(Others, Library, Version, Text);
        false -> load(Others, Library, Version, Cause)
    end.

-spec load_from(string(), binary(), integer()) -> ok | {error, {atom(), string()}} | false.
load_from(Folder, Library, Version) ->
    File = Folder ++ "/tracer.so",
    Remove = fun() ->
        _ = prim_file:delete(File),
        prim_file:del_dir(Folder)
    end,
    beamline_guard:on_end(Remove),
    Result =
        file:change_mode(Folder, 8#700) =:= ok andalso
            file:write_file(File, Library, [raw, exclusive]) =:= ok andalso
            beamline_tracer:load_library(Folder ++ "/tracer", Version),
    _ = Remove(),
    Result.

%% Frees its buffers, once no thread is in a callback.
-spec release() -> ok.
release() ->
    beamline_tracer:turn_off(),
    beamline_trace:await_delivery(),
    release(?RELEASE_ATTEMPTS).

-spec release(non_neg_integer()) -> ok.
release(Attempts) ->
    case Attempts =:= 0 orelse beamline_tracer:release() of
        true -> ok;
        false -> receive
            after ?RELEASE_RETRY_MS -> release(Attempts - 1)
            end
    end.

%% The NIF sees only a closure's number, since sending it here would copy all that it holds. A fun
%% with that number and no values is decoded instead, and the VM finds its code. The uniq is the
%% start of its module's MD5, which shows that the module has not been loaded anew.
-spec name_fun({binary(), integer(), integer(), arity()}) -> [tuple()].
name_fun({ModuleText, Index, Uniq, Arity}) ->
    try
        Module = binary_to_existing_atom(ModuleText),
        <<Uniq:27, _/bits>> = Md5 = erlang:get_module_info(Module, md5),
        Parts = list_to_binary([encode(Part) || Part <- [Module, Index, Uniq, self()]]),
        Body = <<Arity, Md5/binary, Index:32, 0:32, Parts/binary>>,
        Fun = binary_to_term(<<131, 112, (byte_size(Body) + 4):32, Body/binary>>),
        case erlang:fun_info(Fun, name) of
            {name, []} -> [];
            {name, Name} -> [{lambda, Module, Name, Arity, Index}]
        end
    catch
        error:_ -> []
    end.

-spec encode(term()) -> binary().
encode(Term) ->
    <<131, Bytes/binary>> = term_to_binary(Term),
    Bytes.
